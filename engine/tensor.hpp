// Start reading here, then op.hpp, tape.hpp, backward.cpp and transforms.hpp.
//
// A Tensor is a handle to numbers that never change. Copying one is cheap, and a value kept for
// the backward sweep cannot be overwritten. It holds no gradient: derivatives are just more
// tensors, which a Tape works out on request.
#pragma once

#include <iosfwd>
#include <memory>
#include <reel/engine/shape.hpp>
#include <vector>

namespace reel {

// Where numbers lie in memory: element (i, j) is at data + i * strides[0] + j * strides[1],
// counted in elements. A transpose swaps two strides, a slice moves `data`, and a stride of 0
// repeats a value, so none of them copies anything.
struct View : Type {
  Shape strides;
  void* data = nullptr;

  template <class T>
  T* as() const {
    if (dtype != dtype_of<T>) fail_misread(dtype_of<T>);
    return static_cast<T*>(data);
  }
  bool is_dense() const {  // row-major, with no gaps or repeats
    Index expected = 1;
    for (int axis = shape.rank() - 1; axis >= 0; expected *= shape[axis--]) {
      if (shape[axis] > 1 && strides[axis] != expected) return false;
    }
    return true;
  }
  [[noreturn]] void fail_misread(DType asked) const;
};

inline View dense_view(const Type& type, void* data) {
  return {type, dense_strides(type.shape), data};
}

// Where a tensor came from, so that a tape can find it again.
struct Origin {
  std::uint64_t tape = 0;  // the serial number of a tape; 0 for none
  Index node = -1;         // the node that made it; -1 for a constant
  Index value = -1;        // its number among all the outputs on that tape
};

class Tensor {
 public:
  Tensor() = default;  // undefined: it stands for "no gradient" or "not set yet"

  // A new dense tensor. `fill` gets its View, and this is the only chance to write to it.
  template <class Fill>
  static Tensor filled(const Type& type, Fill&& fill);

  bool defined() const { return contents_ != nullptr; }
  const Type& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  Index shape(int axis) const { return shape()[resolve_axis("shape", axis, rank())]; }
  int rank() const { return shape().rank(); }
  Index size() const { return shape().elements(); }

  // Reading numbers. What is read is no longer differentiated, and `compile` cannot record it.
  const View& view() const;
  double item() const;  // the only element
  double at(const Shape& position) const;
  template <class T = double>  // double, float or Index; in row-major order
  std::vector<T> to_vector() const;

  // The rest is for the engine.
  struct Contents;
  static Tensor allocate(const Type& type);
  static Tensor placeholder(const Type& type);  // has no numbers: `compile` records with these
  Tensor window(const View& view) const;        // another view of this tensor's memory
  Contents& contents() const { return contents_ ? *contents_ : fail_undefined(); }
  bool has_numbers() const;
  bool is_held_only_by(int handles) const;  // so that nothing else can see its memory
  static Index reads();                     // how often this thread has read numbers

 private:
  [[noreturn]] static Contents& fail_undefined();

  std::shared_ptr<Contents> contents_;
};

struct Tensor::Contents {
  explicit Contents(const Type& type) : view{type, dense_strides(type.shape)} {}
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;
  ~Contents();

  View view;
  Tensor owner;  // of the memory, if this is a window on another tensor
  Origin origin;
};

inline const Type& Tensor::type() const { return contents().view; }
inline bool Tensor::has_numbers() const { return contents().view.data != nullptr; }

template <class Fill>
Tensor Tensor::filled(const Type& type, Fill&& fill) {
  Tensor tensor = allocate(type);
  fill(tensor.contents().view);
  return tensor;
}

using Tensors = std::vector<Tensor>;

std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Shape& shape);

}  // namespace reel
