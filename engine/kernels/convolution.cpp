// The first input is copied into a frame of zeros. An element of a patch then lies at the sum of
// two offsets, one for the position and one for the tap, and the rest is an indexed product.
#include <algorithm>
#include <reel/engine/kernels/convolution.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/indexed_product.hpp>
#include <reel/engine/kernels/product.hpp>
#include <reel/engine/kernels/reduce.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::kernels {
namespace {

using Links = PooledVector<Link>;

// Positions that use the same taps. A position links the frame to the other image, and a tap links
// it to the weights. A transposed convolution has a phase for each remainder by the stride, so that
// it multiplies no inserted zeros.
struct Phase {
  Links positions, taps;
};
using Phases = PooledVector<Phase>;

Links in_order(Index count) {
  Links links(count);
  for (Index i = 0; i < count; ++i) links[i] = {i, i};
  return links;
}

// Along one axis, in steps of that axis.
Phases phases_along(const Sliding& window, int axis, Index positions, bool transposed) {
  const Index stride = window.stride[axis];
  Phases phases(transposed ? stride : 1);
  const auto add = [&](Links Phase::* list, Index source, Index target, Index sign) {
    (phases[transposed ? source % stride : 0].*list)
        .push_back({transposed ? sign * (source / stride) : source, target});
  };
  for (Index i = 0; i < positions; ++i)
    add(&Phase::positions, transposed ? i + window.padding[axis] : window.element(axis, i, 0), i,
        1);
  for (Index k = 0; k < window.size[axis]; ++k) add(&Phase::taps, k * window.dilation[axis], k, -1);
  std::erase_if(phases, [](const Phase& phase) { return phase.positions.empty(); });
  return phases;
}

// Appends an axis to row-major offsets.
Links extended(const Links& outer, const Links& inner, const Link& lengths) {
  Links links(outer.size() * inner.size());
  Link* next = links.data();
  for (const Link& before : outer) {
    for (const Link& own : inner) {
      *next++ = {before.source * lengths.source + own.source,
                 before.target * lengths.target + own.target};
    }
  }
  return links;
}

class Convolution {
 public:
  Convolution(Convolving kind, const Sliding& window, std::span<const View> inputs,
              const View& output)
      : kernel_(indexed_product(output.dtype)),
        input_count_(inputs.size()),
        image_(inputs[0]),
        output_(output),
        columns_(output.shape[output.shape.rank() - 1]),
        is_paired_(kind != Convolving::weights && image_.shape[window.rank() + 1] % 2 == 0) {
    link(window, kind == Convolving::weights ? inputs[1].shape : output.shape,
         kind == Convolving::transposed);
    if (kind != Convolving::weights) return;
    // The taps are now the rows. There are few of them, so threads share the positions too.
    std::swap(phases_[0].positions, phases_[0].taps);
    pieces_ = std::clamp<Index>(std::ssize(phases_[0].taps) / 4096, 1, 32);
  }

  Index scratch_bytes() const {
    return frame_bytes() + (pieces_ > 1 ? pieces_ * output_.bytes() : 0);
  }

  void operator()(void* const* data) const {
    void* const scratch = data[input_count_ + 1];
    void* const partials = pieces_ > 1 ? offset_by(scratch, frame_bytes()) : data[input_count_];
    const IndexedProduct product{.columns = columns_,
                                 .is_paired = is_paired_,
                                 .a = framed(data[0], scratch),
                                 .b = data[1],
                                 .addend = input_count_ > 2 ? data[2] : nullptr,
                                 .c = partials};
    for (const Phase& phase : phases_) multiply(phase, product);
    if (pieces_ == 1) return;
    const Index count = output_.shape.elements();
    Reduction(Reducer::sum, dense_view({output_.dtype, {pieces_, count}}, nullptr),
              dense_view({output_.dtype, {1, count}}, nullptr))
        .run(partials, data[input_count_]);
  }

 private:
  // Builds the tables one axis at a time, and widens the frame until it holds all that they reach.
  void link(const Sliding& window, const Shape& other, bool transposed) {
    frame_ = image_;
    phases_ = {{in_order(other[0]), in_order(1)}};
    for (int axis = 0; axis < window.rank(); ++axis) {
      const Phases own = phases_along(window, axis, other[axis + 1], transposed);
      Index low = 0;
      Index high = image_.shape[axis + 1] - 1;
      for (const auto& [positions, taps] : own) {
        for (const Link& tap : taps) {
          low = std::min(low, positions.front().source + tap.source);
          high = std::max(high, positions.back().source + tap.source);
        }
      }
      const Index length = frame_.shape[axis + 1] = high - low + 1;
      corner_ = corner_ * length - low;
      Phases longer;
      for (const Phase& outer : phases_) {
        for (const Phase& inner : own) {
          longer.push_back({extended(outer.positions, inner.positions, {length, other[axis + 1]}),
                            extended(outer.taps, inner.taps, {length, window.size[axis]})});
        }
      }
      phases_ = std::move(longer);
    }
    const Index channels = image_.shape[window.rank() + 1];
    corner_ *= channels;
    for (auto& [positions, taps] : phases_) {
      for (Link& link : positions) link = {link.source * channels, link.target * columns_};
      taps = extended(taps, in_order(channels), {channels, channels});
      for (Link& link : taps) link.target *= columns_;
    }
  }

  Index frame_bytes() const {
    return frame_.shape == image_.shape ? 0 : round_up(checked_bytes(frame_), cache_line);
  }

  // The address of the image's first element, in a frame if it needs one.
  const void* framed(void* image, void* scratch) const {
    if (frame_.shape == image_.shape) return image;
    const View frame = dense_view(frame_, scratch);
    void* const corner = offset_by(scratch, corner_ * size_of(image_.dtype));
    fill_with_zeros(frame);
    copy(dense_view(image_, image), {image_, frame.strides, corner});
    return corner;
  }

  void multiply(const Phase& phase, const IndexedProduct& whole) const {
    constexpr Index task_rows = 8 * indexed_row_multiple;
    const Index rows = std::ssize(phase.positions);
    const Index depth = std::ssize(phase.taps);
    const Index down = ceil_divide(rows, task_rows);
    const Index work =
        std::min(rows, task_rows) * columns_ * (depth / pieces_ / multiply_adds_per_operation + 1);
    parallel_ranges(pieces_ * down, work, [&](Index begin, Index end) {
      for (Index task = begin; task < end; ++task) {
        const Index row = task % down * task_rows;
        const Index piece = task / down;
        const Index first = depth * piece / pieces_;
        IndexedProduct part = whole;
        part.rows = std::span(phase.positions).subspan(row, std::min(task_rows, rows - row));
        part.terms = std::span(phase.taps).subspan(first, depth * (piece + 1) / pieces_ - first);
        part.c = offset_by(whole.c, piece * output_.bytes());
        kernel_(part);
      }
    });
  }

  IndexedKernel kernel_;
  std::size_t input_count_;
  Type image_, frame_, output_;
  Index corner_ = 0;  // where the image starts in the frame
  Index columns_;
  bool is_paired_;
  Phases phases_;
  Index pieces_ = 1;  // of the depth, each with a partial sum; fixed by the shape, as the bits are
};

}  // namespace

BoundKernel bind_convolution(Convolving kind, const Sliding& window, std::span<const View> inputs,
                             const View& output) {
  Convolution convolution(kind, window, inputs, output);
  const Index scratch_bytes = convolution.scratch_bytes();
  return {std::move(convolution), scratch_bytes};
}

}  // namespace reel::kernels
