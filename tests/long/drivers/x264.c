/* A few frames of noise that moves, with fewer of the CPU's extensions each time. */
#include "sums.h"

#include <stdint.h>
#include <x264.h>

enum { WIDTH = 96, HEIGHT = 64, FRAMES = 5 };

static void encode(const char *preset, uint32_t extensions)
{
    x264_param_t settings;
    x264_param_default_preset(&settings, preset, NULL);
    settings.cpu &= extensions;
    settings.i_width = WIDTH;
    settings.i_height = HEIGHT;
    settings.i_threads = 1;
    settings.i_log_level = X264_LOG_NONE;
    x264_t *encoder = x264_encoder_open(&settings);
    for (int frame = 0; frame < FRAMES || x264_encoder_delayed_frames(encoder); frame++) {
        x264_picture_t picture, result;
        x264_picture_init(&picture);
        picture.img = (x264_image_t){
            X264_CSP_I420, 3, { WIDTH, WIDTH / 2, WIDTH / 2 }, { input + frame, input + 9000, input + 12000 }
        };
        picture.i_pts = frame;
        x264_nal_t *units;
        int count, size = x264_encoder_encode(encoder, &units, &count, frame < FRAMES ? &picture : NULL, &result);
        if (size > 0)
            add(units->p_payload, size);
    }
    x264_encoder_close(encoder);
    print_sum(preset);
}

int main(void)
{
    static const uint32_t extensions[] = { -1, X264_CPU_AVX2 * 2 - 1, X264_CPU_SSSE3 * 2 - 1, X264_CPU_SSE2 * 2 - 1,
                                           0 };
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        encode("superfast", extensions[i]);
        encode("slower", extensions[i]);
    }
    return 0;
}
