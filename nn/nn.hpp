// Layers, losses, optimisers and physics-informed networks.
#pragma once

#include <reel/engine/engine.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/nn/physics/pinn.hpp>
#include <reel/nn/train/losses.hpp>
