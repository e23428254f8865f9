// Differentiable linear algebra.
#pragma once

#include <reel/engine/engine.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/fft.hpp>
#include <reel/linalg/implicit.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/linalg/sparse.hpp>
#include <reel/linalg/spectral.hpp>
