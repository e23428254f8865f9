// Differentiable linear algebra.
#pragma once

#include <reel/engine/engine.hpp>
