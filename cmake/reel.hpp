// <reel/reel.hpp>: all of the library, for the target reel::reel. What it includes is installed.
#pragma once

#include <reel/engine/compile/graph.hpp>
#include <reel/engine/engine.hpp>
#include <reel/engine/explain/compile_trace.hpp>
#include <reel/engine/explain/sweep_trace.hpp>
#include <reel/engine/explain/tape_listing.hpp>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/io/npy.hpp>
#include <reel/engine/io/safetensors.hpp>
#include <reel/engine/ops/recurrence.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/linalg/linalg.hpp>
#include <reel/nn/nn.hpp>
#include <reel/prob/prob.hpp>
