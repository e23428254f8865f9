// Principal components: the orthogonal axes along which the data varies most, which are the
// eigenvectors of its covariance. Projecting on the first few loses the least squared error.
#pragma once

#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

struct Pca {
  Index components = 0;      // 0 keeps all: the smaller of rows - 1 and inputs
  bool standardize = false;  // give each input variance 1 first, for inputs in different units
};

// It is float64 whatever the data was. Axes and variances are in the scaled units.
struct PcaModel {
  Scaling scaling;            // the centre is the mean
  Frozen axes;                // [inputs, components]; each column's largest entry is positive
  Frozen variances;           // [components], decreasing; the divisor is rows - 1
  double total_variance = 0;  // of all the inputs

  Tensor explained_variance_ratio() const;
  Tensor transform(const Tensor& x) const;      // [rows, components]
  Tensor restore(const Tensor& scores) const;   // back to [rows, inputs]
  Tensor anomaly_score(const Tensor& x) const;  // the distance from the plane of the axes
};

PcaModel fit(const Pca& method, const Tensor& x);

}  // namespace reel::prob
