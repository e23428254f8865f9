// Each line goes through aligned buffers: FFTW then uses its vector code for any axis, and may
// overwrite its input. Plans are estimated, not measured, so the bits are the same in every run.
#include <fftw3.h>

#include <map>
#include <mutex>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/linalg/kernels/fourier.hpp>

namespace reel::linalg {
namespace {

template <class T>
struct Fftw;

template <>
struct Fftw<double> {
  using Complex = fftw_complex;
  using Plan = fftw_plan;
  static constexpr auto plan_forward = fftw_plan_guru64_dft_r2c;
  static constexpr auto plan_inverse = fftw_plan_guru64_dft_c2r;
  static constexpr auto forward = fftw_execute_dft_r2c;
  static constexpr auto inverse = fftw_execute_dft_c2r;
};

template <>
struct Fftw<float> {
  using Complex = fftwf_complex;
  using Plan = fftwf_plan;
  static constexpr auto plan_forward = fftwf_plan_guru64_dft_r2c;
  static constexpr auto plan_inverse = fftwf_plan_guru64_dft_c2r;
  static constexpr auto forward = fftwf_execute_dft_r2c;
  static constexpr auto inverse = fftwf_execute_dft_c2r;
};

template <class T>
class Line {
 public:
  Line(Index length, bool inverse)
      : length_(length), bins_(length / 2 + 1), real_(length), parts_(2 * bins_) {
    static std::mutex mutex;  // only FFTW's `execute` is safe on several threads
    // Never destroyed: another thread may be using a plan as the program ends.
    static auto& plans = *new std::map<std::pair<Index, bool>, typename Fftw<T>::Plan>;
    const std::lock_guard lock(mutex);
    auto& plan = plans[{length, inverse}];
    const fftw_iodim64 size{length, 1, 1};
    if (!plan) {
      plan =
          inverse
              ? Fftw<T>::plan_inverse(1, &size, 0, nullptr, complex(), real_.data(), FFTW_ESTIMATE)
              : Fftw<T>::plan_forward(1, &size, 0, nullptr, real_.data(), complex(), FFTW_ESTIMATE);
    }
    plan_ = plan;
  }

  // `stride` is from one sample to the next, and from one complex number to the next.
  void forward(const T* signal, T* spectrum, Index stride) {
    for (Index j = 0; j < length_; ++j) real_[j] = signal[j * stride];
    Fftw<T>::forward(plan_, real_.data(), complex());
    for (Index k = 0; k < bins_; ++k) copy_pair(&parts_[2 * k], spectrum + 2 * k * stride);
  }

  void inverse(T* signal, const T* spectrum, Index stride) {
    for (Index k = 0; k < bins_; ++k) copy_pair(spectrum + 2 * k * stride, &parts_[2 * k]);
    Fftw<T>::inverse(plan_, complex(), real_.data());
    const T scale = T{1} / static_cast<T>(length_);
    for (Index j = 0; j < length_; ++j) signal[j * stride] = scale * real_[j];
  }

 private:
  static void copy_pair(const T* from, T* to) {
    to[0] = from[0];
    to[1] = from[1];
  }
  auto* complex() { return reinterpret_cast<typename Fftw<T>::Complex*>(parts_.data()); }

  Index length_;
  Index bins_;
  kernels::PooledVector<T> real_, parts_;
  typename Fftw<T>::Plan plan_;
};

template <class T>
void transform(const View& signal, const View& spectrum, int axis, bool inverse) {
  const auto around = kernels::around_axis(signal.shape, axis);
  const Index length = signal.shape[axis];
  const Index inner = around.inner;
  kernels::parallel_ranges(around.outer * inner, 8 * length, [&](Index begin, Index end) {
    Line<T> line(length, inverse);
    for (Index i = begin; i < end; ++i) {
      T* samples = signal.as<T>() + i / inner * length * inner + i % inner;
      T* bins = spectrum.as<T>() + 2 * (i / inner * spectrum.shape[axis] * inner + i % inner);
      inverse ? line.inverse(samples, bins, inner) : line.forward(samples, bins, inner);
    }
  });
}

}  // namespace

void fourier_transform(const View& signal, const View& spectrum, int axis, bool inverse) {
  if (signal.dtype == DType::float32) return transform<float>(signal, spectrum, axis, inverse);
  transform<double>(signal, spectrum, axis, inverse);
}

}  // namespace reel::linalg
