/* An ordinary C++ program: virtual calls, templates, destructors on the way out, and exceptions from the library. */
#include "case.h"

#include <stdexcept>
#include <vector>

static uint32_t trace;

struct Guard {
    uint32_t id;
    ~Guard()
    {
        trace = trace * 31 + id;
    }
};

struct Step {
    virtual ~Step() = default;
    virtual uint32_t apply(uint32_t x) const = 0;
};

template <int N> struct Mixer : Step {
    std::vector<uint32_t> table = std::vector<uint32_t>(N + 2, N);

    uint32_t apply(uint32_t x) const override
    {
        Guard outer{ x };
        MIX(x);
        try {
            Guard inner{ x };
            if (x % 5 == 0)
                throw std::runtime_error("five");
            x += table.at(x % 8);
        } catch (const std::out_of_range &) {
            MIX(x);
        }
        return x + N;
    }
};

int main()
{
#define NEW(n) new Mixer<n>,
    for (Step *step : std::initializer_list<Step *>{ REP8(NEW) }) {
        for (uint32_t x = 0; x < 10; x++) {
            try {
                printf("%08x\n", step->apply(x));
            } catch (const std::exception &error) {
                puts(error.what());
            }
        }
        delete step;
    }
    printf("%08x\n", trace);
}
