// Signals of 40 points in ten classes, in the manner of MNIST-1D (Greydanus and Kobak, 2024).
#pragma once

#include <reel/apps/frame/demo.hpp>
#include <reel/engine/random/rng.hpp>

namespace reel::app {

constexpr Index mnist1d_length = 40;
constexpr Index mnist1d_classes = 10;

struct Signals {
  Tensor x;       // float32 [rows, 40], with mean near 0 and variance near 1
  Tensor labels;  // int64 [rows], from 0 to 9
};

struct Mnist1d {
  Signals train, test;
};

// Each signal is one of ten strokes, stretched, scaled, shifted, and given noise and a ramp.
Signals generate_mnist1d(Index rows, Rng& rng);

// The folder given with --data, or else 4,000 and 1,000 generated rows (400 and 200 with --quick).
Mnist1d mnist1d_for(Demo& demo);

// For a demo's entry.
constexpr const char* mnist1d_data_help =
    "a folder with MNIST-1D's train.csv and test.csv (columns label, x0 to x39)";

}  // namespace reel::app
