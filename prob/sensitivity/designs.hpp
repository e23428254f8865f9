// Where to run a simulator. Each design is [runs, inputs], in the unit cube or over given inputs.
#pragma once

#include <reel/engine/random/rng.hpp>
#include <reel/prob/sensitivity/inputs.hpp>

namespace reel::prob {

// Each input has one run in each of `runs` equally likely intervals (McKay and others, 1979).
Tensor latin_hypercube(Index runs, Index dimensions, Rng& rng);

// Sobol's sequence from its first point, the origin, in up to 3,667 dimensions. It is most even
// after a power of two of runs.
Tensor plain_sobol(Index runs, Index dimensions);

// The same with Owen's scrambling: just as even, yet each point is uniform, and never 0 or 1.
// Under one seed, a longer design begins with a shorter one.
Tensor scrambled_sobol(Index runs, Index dimensions, Rng& rng);

Tensor latin_hypercube(const Inputs& inputs, Index runs, Rng& rng);
Tensor sobol_design(const Inputs& inputs, Index runs, Rng& rng);  // scrambled
Tensor random_design(const Inputs& inputs, Index runs, Rng& rng);

// Refuses a design with no numbers, or more than 2^28 of them.
void check_design_size(std::string_view operation, Index runs, Index dimensions);

}  // namespace reel::prob
