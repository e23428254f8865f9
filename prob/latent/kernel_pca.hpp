// PCA in the feature space of the kernel k(x, x') = exp(-|x - x'|^2 / (2 length^2)), which follows
// curved structure (Schölkopf, Smola and Müller, 1998). The axes are sums of the training rows'
// features, so only the matrix of k between rows is needed.
#pragma once

#include <reel/engine/tree.hpp>

namespace reel::prob {

struct KernelPca {
  Index components = 2;
  double length = 0;                         // 0 takes the median distance between rows that differ
  static constexpr Index most_rows = 10000;  // time grows as rows^3
};

struct KernelPcaModel {
  Frozen rows;          // the training data
  Frozen kernel_means;  // [rows]: the mean of k between each and all of them
  Frozen weights;       // [rows, components]
  Frozen variances;     // [components], decreasing; the divisor is rows - 1
  double length = 1;

  Tensor transform(const Tensor& x) const;      // [rows of x, components]
  Tensor anomaly_score(const Tensor& x) const;  // the distance from the axes, in feature space
};

KernelPcaModel fit(const KernelPca& method, const Tensor& x);

}  // namespace reel::prob
