/* A picture there and back, for each way to store its pixels and to sample its colours. */
#include "sums.h"

#include <turbojpeg.h>

enum { WIDTH = 75, HEIGHT = 43 };

int main(void)
{
    static const int modes[] = { TJFLAG_ACCURATEDCT, TJFLAG_FASTDCT | TJFLAG_FASTUPSAMPLE, TJFLAG_PROGRESSIVE };
    tjhandle packer = tjInitCompress(), unpacker = tjInitDecompress();
    for (int format = 0; format < TJPF_GRAY; format++) {
        for (int i = 0; i < 3 * TJ_NUMSAMP; i++) {
            unsigned char *jpeg = NULL;
            unsigned long size = 0;
            if (tjCompress2(packer, input, WIDTH, 0, HEIGHT, format, &jpeg, &size, i / 3, 80, modes[i % 3]))
                return 1;
            for (int scale = 1; scale <= 4; scale *= 2) {
                tjDecompress2(unpacker, jpeg, size, output, WIDTH / scale + 1, 0, HEIGHT / scale + 1, format,
                              modes[i % 3]);
                add(output, INPUT_SIZE / 2);
            }
            add(jpeg, size);
            tjFree(jpeg);
        }
        print_sum("format");
    }
    return 0;
}
