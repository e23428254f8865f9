// Fills layers from a PyTorch state_dict that was saved as safetensors. PyTorch orders the axes of
// its weights differently, and saves no settings, so build each layer as it was built there:
//
//   nn::PyTorchWeights weights("model.safetensors");
//   weights.load("conv1", model.first);
//   weights.load("fc", model.output);
//   weights.finish();
#pragma once

#include <map>
#include <reel/nn/layers/attention.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/embedding.hpp>

namespace reel::nn {

class PyTorchWeights {
 public:
  using Name = const std::string&;  // of a module, such as "encoder.layers.0"; "" for the whole

  explicit PyTorchWeights(const std::string& path);

  // The layer keeps its precision. A missing tensor or another shape is an error, which leaves the
  // layer as it was.
  template <class Layer>
  void load(Name name, Layer& layer) {
    Layer loaded = layer;
    fill(name.empty() ? name : name + ".", loaded);
    layer = std::move(loaded);
  }

  void finish() const;  // throws if a tensor of the file was not loaded

 private:
  void fill(Name prefix, Linear& layer);
  void fill(Name prefix, Mlp& layer);  // the Linear modules of a Sequential
  void fill(Name prefix, Conv& layer);
  void fill(Name prefix, ConvTransposed& layer);
  void fill(Name prefix, BatchNorm& layer);
  void fill(Name prefix, LayerNorm& layer);
  void fill(Name prefix, Embedding& layer);
  void fill(Name prefix, MultiHeadAttention& layer);
  void fill(Name prefix, TransformerBlock& layer);  // a TransformerEncoderLayer

  // Axis i of the file's tensor is axis order[i] of Reel's.
  void take(Name name, Tensor& tensor, const Shape& order = {0});
  void take_pair(Name prefix, Tensor& weight, Tensor& bias, const Shape& order = {0});

  std::string path_;
  std::map<std::string, Tensor> tensors_;
  std::map<std::string, Tensor> unused_;
};

}  // namespace reel::nn
