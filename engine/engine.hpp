// The whole engine: tensors, derivatives, random numbers and `compile`.
#pragma once

#include <reel/engine/check_gradient.hpp>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/derivative.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/jacobian.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/custom.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/transforms.hpp>
