#include <reel/engine/error.hpp>
#include <reel/engine/io/safetensors.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/pytorch.hpp>

namespace reel::nn {
namespace {

// [outputs, inputs, size...], but [inputs, outputs, size...] for a transposed convolution.
Shape kernel_order(int rank, bool transposed) {
  Shape order = transposed ? Shape{rank - 2, rank - 1} : Shape{rank - 1, rank - 2};
  for (int axis = 0; axis < rank - 2; ++axis) order.push_back(axis);
  return order;
}

std::string some_names(const std::map<std::string, Tensor>& tensors) {
  std::string names;
  for (const auto& [name, tensor] : tensors) {
    if (names.size() > 300) return names + ", ...";
    names += (names.empty() ? "" : ", ") + name;
  }
  return names.empty() ? "none" : names;
}

}  // namespace

PyTorchWeights::PyTorchWeights(const std::string& path) : path_(path) {
  for (const auto& [name, tensor] : read_safetensors(path).tensors) tensors_[name] = tensor;
  unused_ = tensors_;
}

void PyTorchWeights::finish() const {
  if (!unused_.empty()) fail(path_, "no layer took these tensors: {}.", some_names(unused_));
}

void PyTorchWeights::take(Name name, Tensor& tensor, const Shape& order) {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) {
    fail(path_, "has no tensor '{}'. Not loaded so far: {}.", name, some_names(unused_));
  }
  if (!tensor.defined()) fail(path_, "has '{}', but the layer was built without it.", name);
  const Shape wanted = permute(tensor, order).shape();
  if (found->second.shape() != wanted) {
    fail(path_, "'{}' has shape {}, but the layer needs {}.", name, found->second.shape(), wanted);
  }
  Shape inverse = order;
  for (int axis = 0; axis < order.rank(); ++axis) inverse[order[axis]] = axis;
  tensor = dense(cast(permute(found->second, inverse), tensor.dtype()));
  unused_.erase(name);
}

void PyTorchWeights::take_pair(Name prefix, Tensor& weight, Tensor& bias, const Shape& order) {
  take(prefix + "weight", weight, order);
  if (bias.defined() || tensors_.contains(prefix + "bias")) take(prefix + "bias", bias);
}

void PyTorchWeights::fill(Name prefix, Linear& layer) {
  take_pair(prefix, layer.weight, layer.bias, {1, 0});
}

// A Sequential numbers its activations and dropouts too, and they have no tensors.
void PyTorchWeights::fill(Name prefix, Mlp& layer) {
  constexpr int most_skipped = 8;
  int number = 0;
  const auto module = [&](int skipped) { return fmt::format("{}{}.", prefix, number + skipped); };
  for (Linear& linear : layer.layers) {
    int skipped = 0;
    while (skipped < most_skipped && !tensors_.contains(module(skipped) + "weight")) ++skipped;
    fill(module(skipped % most_skipped), linear);
    number += skipped + 1;
  }
}

void PyTorchWeights::fill(Name prefix, Conv& layer) {
  take_pair(prefix, layer.weight, layer.bias, kernel_order(layer.weight.rank(), false));
}

void PyTorchWeights::fill(Name prefix, ConvTransposed& layer) {
  take_pair(prefix, layer.weight, layer.bias, kernel_order(layer.weight.rank(), true));
}

void PyTorchWeights::fill(Name prefix, BatchNorm& layer) {
  take_pair(prefix, layer.weight, layer.bias);
  take(prefix + "running_mean", layer.running_mean);
  take(prefix + "running_var", layer.running_variance);
  unused_.erase(prefix + "num_batches_tracked");
}

void PyTorchWeights::fill(Name prefix, LayerNorm& layer) {
  take_pair(prefix, layer.weight, layer.bias);
}

void PyTorchWeights::fill(Name prefix, Embedding& layer) {
  take(prefix + "weight", layer.weight, {0, 1});
}

void PyTorchWeights::fill(Name prefix, MultiHeadAttention& layer) {
  const Linear& query = layer.query;
  Linear joined(concat(Tensors(3, query.weight), 1),
                query.bias.defined() ? concat(Tensors(3, query.bias)) : Tensor{});
  fill(prefix + "in_proj_", joined);
  layer.set_projections(joined);
  fill(prefix + "out_proj.", layer.output);
}

void PyTorchWeights::fill(Name prefix, TransformerBlock& layer) {
  fill(prefix + "norm1.", layer.attention_norm);
  fill(prefix + "self_attn.", layer.attention);
  fill(prefix + "norm2.", layer.mlp_norm);
  for (int number = 0; Linear & linear : layer.mlp.layers)
    fill(fmt::format("{}linear{}.", prefix, ++number), linear);
}

}  // namespace reel::nn
