// The default statistics of real errors. `acerlab fit-errors` found them in the 1,612 training calls of the
// Second Dialog State Tracking Challenge (Henderson, Thomson and Williams 2014).
#pragma once

#include "sim/rules/recogniser.h"

namespace acerlab::sim {

// clang-format off
inline constexpr Recogniser kDstc2{
    .error_rate = .243,
    .wrong = {.689, .322, .855, .039, .278, .16, .432, .601, .606, .124, .666, .685, .571, .157},
    .after_error = 1.423,
    .after_none = 1.005,
    .ranks = {.301, .103, .041, .066, .489},
    .first = {
        .nothing = {.819, .623, .906, .632, .545, .556, .478, .601, .215, .306, .666, .275, .804, .5},
        .fewer_items = .709,
        .other_value = .202,
        .extra_item = .205,
        .other_type = .36,
        .types = {.018, .04, .024, .027, .526, .146, .086, 0, .006, .104, .018, .002, .004, 0},
        .dontcare = .462,
    },
    .later = {
        .nothing = {.094, .207, .026, .189, .123, .164, .122, .144, .067, .386, .087, .072, .131, .5},
        .fewer_items = .437,
        .other_value = .042,
        .extra_item = .161,
        .other_type = .258,
        .types = {.058, .02, .161, 0, .111, .035, .163, 0, .025, .249, .078, .01, .091, 0},
        .dontcare = .461,
    },
    .score_if_right = {.26, .51, .634, .722, .795, .841, .885, .923, .948, .965, .977, .985, .989, 1, 1, 1, 1,
                       1, 1, 1, 1},
    .score_if_listed = {.221, .337, .379, .404, .425, .449, .473, .494, .517, .537, .561, .588, .621, .643,
                        .678, .711, .753, .8, .864, .932, .99},
    .score_if_missing = {.186, .403, .461, .508, .55, .579, .613, .64, .668, .702, .731, .766, .795, .82, .86,
                         .899, .939, .97, .987, 1, 1},
    .share_if_true = {.188, .264, .301, .331, .361, .389, .416, .443, .471, .499, .525, .561, .59, .63, .674,
                      .724, .8, .889, 1, 1, 1},
    .share_if_false = {.144, .257, .285, .309, .334, .357, .38, .407, .437, .478, .516, .547, .584, .633,
                       .706, .831, 1, 1, 1, 1, 1},
};
// clang-format on

}  // namespace acerlab::sim
