// Every tensor op.
#pragma once

#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/assemble.hpp>
#include <reel/engine/ops/comparison.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/elementary.hpp>
#include <reel/engine/ops/indexing.hpp>
#include <reel/engine/ops/matmul.hpp>
#include <reel/engine/ops/ordering.hpp>
#include <reel/engine/ops/reductions.hpp>
#include <reel/engine/ops/special.hpp>
#include <reel/engine/ops/views.hpp>
