#include <reel/engine/backward.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/tape.hpp>
#include <reel/engine/tensor.hpp>

namespace reel {
namespace {

thread_local Index read_count = 0;

}  // namespace

void View::fail_misread(DType asked) const {
  fail("view", "these numbers are {}, but were read as {}. Cast first, or use `with_type`.", dtype,
       asked);
}

Tensor::Contents::~Contents() {
  if (view.data && !owner.defined()) kernels::release(view.data, view.bytes());
}

Tensor Tensor::placeholder(const Type& type) {
  Tensor tensor;
  tensor.contents_ = std::allocate_shared<Contents>(kernels::Pooled<Contents>{}, type);
  if (const Recording* recording = Recording::current())
    tensor.contents_->origin.tape = recording->serial;
  return tensor;
}

Tensor Tensor::allocate(const Type& type) {
  Tensor tensor = placeholder(type);
  tensor.contents_->view.data = kernels::allocate(kernels::checked_bytes(type));
  return tensor;
}

Tensor Tensor::window(const View& view) const {
  Tensor tensor = placeholder(view);
  tensor.contents_->owner = contents().owner.defined() ? contents_->owner : *this;
  tensor.contents_->view = view;
  return tensor;
}

bool Tensor::is_held_only_by(int handles) const {
  return contents_.use_count() == handles && !contents_->owner.defined();
}

Tensor::Contents& Tensor::fail_undefined() {
  fail("tensor", "this tensor is undefined. Was it given a value before use?");
}

Index Tensor::reads() { return read_count; }
void restore_reads(Index count) { read_count = count; }

const View& Tensor::view() const {
  if (!has_numbers()) {
    fail<NotRecordable>("compile",
                        "a {} has no value while the function is being recorded. Use `where` in "
                        "place of a branch, or return the tensor and read it outside.",
                        type());
  }
  ++read_count;
  return contents_->view;
}

double Tensor::item() const {
  if (size() != 1) fail("item", "needs one element, got {}. Use `at` or `to_vector`.", shape());
  return at(Shape::filled(rank(), 0));
}

double Tensor::at(const Shape& position) const {
  const View& source = view();
  bool inside = position.rank() == rank();
  Index offset = 0;
  for (int axis = 0; inside && axis < rank(); ++axis) {
    inside = position[axis] >= 0 && position[axis] < source.shape[axis];
    offset += position[axis] * source.strides[axis];
  }
  if (!inside) fail("at", "position {} is not inside a tensor of shape {}.", position, shape());
  return with_type(dtype(),
                   [&]<class T>(T) { return static_cast<double>(source.as<T>()[offset]); });
}

template <class T>
std::vector<T> Tensor::to_vector() const {
  std::vector<T> values(size());
  kernels::convert(view(), dense_view({dtype_of<T>, shape()}, values.data()));
  return values;
}

template std::vector<double> Tensor::to_vector() const;
template std::vector<float> Tensor::to_vector() const;
template std::vector<Index> Tensor::to_vector() const;

}  // namespace reel
