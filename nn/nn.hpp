// Layers, graph networks, training, optimisers and physics-informed networks.
#pragma once

#include <reel/engine/engine.hpp>
#include <reel/nn/graph/convolution.hpp>
#include <reel/nn/graph/message_passing.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/layers/attention.hpp>
#include <reel/nn/layers/context.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/dropout.hpp>
#include <reel/nn/layers/embedding.hpp>
#include <reel/nn/layers/equivariant.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/layers/normalization.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/layers/pytorch.hpp>
#include <reel/nn/layers/residual.hpp>
#include <reel/nn/layers/unet.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/nn/physics/pinn.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/metrics.hpp>
#include <reel/nn/train/progress.hpp>
#include <reel/nn/train/sharpness.hpp>
#include <reel/nn/train/train.hpp>
