// Probabilistic models and inference.
#pragma once

#include <reel/nn/nn.hpp>
