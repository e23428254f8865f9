// Probabilistic models and inference.
#pragma once

#include <reel/nn/nn.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/multivariate.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/prob/gp/marginal_likelihood.hpp>
#include <reel/prob/latent/anomaly.hpp>
#include <reel/prob/latent/kernel_pca.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/latent/mixture.hpp>
#include <reel/prob/latent/moments.hpp>
#include <reel/prob/latent/pca.hpp>
#include <reel/prob/latent/ppca.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/prob/regression/linear.hpp>
#include <reel/prob/regression/logistic.hpp>
#include <reel/prob/regression/nonlinear.hpp>
#include <reel/prob/variational/bayesian_network.hpp>
#include <reel/prob/variational/laplace.hpp>
#include <reel/prob/variational/vae.hpp>
#include <reel/prob/variational/variational.hpp>
