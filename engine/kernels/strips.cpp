#include <algorithm>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/kernels/strips.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <utility>

namespace reel::kernels {
namespace {

// A whole number of the accumulator's runs on every target.
constexpr Index strip_bytes = 1920;

using Slots = std::array<void*, Strips::max_slots>;

void execute(std::span<const Instruction> program, const Slots& slots, Index count) {
  for (const Instruction& instruction : program) {
    if (instruction.accumulator) {
      instruction.accumulator(count, slots.data(), instruction.moves);
      continue;
    }
    std::array<const void*, Instruction::max_inputs> inputs;
    for (int i = 0; i < instruction.input_count; ++i) inputs[i] = slots[instruction.inputs[i]];
    instruction.loop(count, slots[instruction.output], inputs.data());
  }
}

}  // namespace

Strips::Strips(std::span<const View> inputs, std::span<const View> outputs, int temporaries)
    : temporaries_(temporaries), shape_(outputs[0].shape) {
  if (shape_.elements() == 0) return;
  PooledVector<Shape>& strides = strides_;
  strides.reserve(1 + inputs.size());
  strides.push_back(outputs[0].strides);
  Index widest = sizeof(float);
  for (const View& input : inputs) strides.push_back(broadcast_strides(input, shape_));
  for (const auto& views : {inputs, outputs}) {
    for (const View& view : views) widest = std::max(widest, size_of(view.dtype));
  }
  merge_axes(shape_, strides, 2);

  const int last = shape_.rank() - 1;
  const int line = last - 1;
  const auto is_transposed = [&](const Shape& own) { return own[last] > 1 && own[line] == 1; };
  const Index length = strip_bytes / widest;
  width_ = std::min(shape_[last], length);
  lines_ = std::min(shape_[line], length / width_);
  if (lines_ >= 4 && std::ranges::any_of(strides, is_transposed)) lines_ -= lines_ % 4;
  across_ = ceil_divide(shape_[last], width_);
  down_ = ceil_divide(shape_[line], lines_);
  count_ = shape_.elements() / (shape_[last] * shape_[line]) * down_ * across_;
  buffer_bytes_ = round_up(lines_ * width_ * Index{sizeof(double)}, cache_line);

  is_large_ = shape_.elements() * widest >= level2_cache_bytes() / 8;
  is_flat_ = shape_.elements() == shape_[last];
  operands_.reserve(inputs.size() + outputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Shape& own = strides[1 + i];
    const bool dense = (width_ == 1 || own[last] == 1) && (lines_ == 1 || own[line] == width_);
    operands_.push_back({own[line], own[last], size_of(inputs[i].dtype),
                         dense ? nullptr : patch_copy(inputs[i].dtype)});
    is_flat_ &= dense || own[last] == 0;
  }
  for (const View& output : outputs) {
    operands_.push_back({strides[0][line], strides[0][last], size_of(output.dtype), nullptr});
  }
}

void Strips::run(std::span<const Instruction> program, void* const* data) const {
  if (count_ == 0) return;
  Index operations = 0;
  for (const Instruction& instruction : program)
    operations += 1 + std::ssize(instruction.moves) / 5;
  parallel_ranges(count_, lines_ * width_ * operations,
                  [&](Index begin, Index end) { run_range(program, data, begin, end); });
}

// A program visits its operands in turn, a burst at a time, which the processor foresees badly.
void Strips::fetch_ahead(void* const* slots) const {
  for (std::size_t slot = 0; slot < operands_.size(); ++slot) {
    const Index bytes =
        operands_[slot].gather ? 0 : lines_ * width_ * operands_[slot].element_bytes;
    for (Index at = 0; at < bytes; at += cache_line)
      __builtin_prefetch(offset_by(slots[slot], 3 * strip_bytes + at));
  }
}

void Strips::run_range(std::span<const Instruction> program, void* const* data, Index begin,
                       Index end) const {
  // Any dtype fits, since an instruction may widen a float32 strip.
  alignas(cache_line) std::array<std::byte, max_slots * strip_bytes * 2> buffers;
  Slots slots;
  std::array<const void*, max_slots> gathered_from;
  const auto operand_count = static_cast<int>(operands_.size());
  std::byte* next_buffer = buffers.data();
  for (int slot = 0; slot < operand_count + temporaries_; ++slot) {
    const bool buffered = slot >= operand_count || operands_[slot].gather;
    slots[slot] = buffered ? std::exchange(next_buffer, next_buffer + buffer_bytes_) : data[slot];
    gathered_from[slot] = nullptr;
  }
  const int last = shape_.rank() - 1;
  const bool fetches = is_large_ && (program.size() > 1 || program[0].accumulator);
  if (is_flat_) {
    for (int slot = 0; slot < operand_count; ++slot) {
      if (operands_[slot].gather)
        operands_[slot].gather({1, width_, 0, 0, width_, 1}, data[slot], slots[slot]);
    }
    for (Index start = begin * width_; start < end * width_; start += width_) {
      for (int slot = 0; slot < operand_count; ++slot) {
        if (!operands_[slot].gather)
          slots[slot] = offset_by(data[slot], start * operands_[slot].element_bytes);
      }
      if (fetches) fetch_ahead(slots.data());
      execute(program, slots, std::min(width_, shape_[last] - start));
    }
    return;
  }

  const int line = last - 1;
  Index column = begin == 0 ? 0 : begin % across_ * width_;
  Index row = begin == 0 ? 0 : begin / across_ % down_ * lines_;
  Index outer = begin == 0 ? 0 : begin / across_ / down_;
  for (Index strip = begin, gathered_count = 0; strip < end; ++strip) {
    const Index width = std::min(width_, shape_[last] - column);
    const Index lines = std::min(lines_, shape_[line] - row);
    for (int slot = 0; slot < operand_count; ++slot) {
      const auto& [line_step, step, element_bytes, gather] = operands_[slot];
      Index offset = row * line_step + column * step;
      if (outer > 0) {
        offset += offset_of(outer, shape_, strides_[slot + 1 < std::ssize(strides_) ? slot + 1 : 0],
                            line);
      }
      void* source = offset_by(data[slot], offset * element_bytes);
      if (!gather) {
        slots[slot] = source;
      } else if (source != gathered_from[slot] || lines * width > gathered_count) {
        // A scalar or a bias is the same in every strip, and is gathered only once.
        gather({lines, width, line_step, step, width, 1}, source, slots[slot]);
        gathered_from[slot] = source;
      }
    }
    gathered_count = lines * width;
    if (fetches) fetch_ahead(slots.data());
    execute(program, slots, lines * width);

    if ((column += width_) < shape_[last]) continue;
    column = 0;
    if ((row += lines_) < shape_[line]) continue;
    row = 0;
    ++outer;
  }
}

void map(Loop loop, std::span<const View> inputs, const View& output) {
  const auto arity = static_cast<int>(inputs.size());
  std::array<void*, Instruction::max_inputs + 1> data;
  for (int i = 0; i < arity; ++i) data[i] = inputs[i].data;
  data[arity] = output.data;
  Instruction instruction{.loop = loop, .output = arity, .input_count = arity};
  for (int i = 0; i < arity; ++i) instruction.inputs[i] = static_cast<std::uint8_t>(i);
  Strips(inputs, {&output, 1}, 0).run({&instruction, 1}, data.data());
}

bool map_directly(Loop loop, const Tensors& inputs, const View& output) {
  const Index count = output.shape.elements();
  if (count >= parallel_work) return false;
  alignas(cache_line) std::array<std::byte, 256> repeated;
  std::array<const void*, Instruction::max_inputs> data;
  bool has_room = true;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const View& input = inputs[i].contents().view;
    const Index elements = input.shape.elements();
    data[i] = input.data;
    if (elements == count && input.is_dense()) continue;
    if (elements != 1 || !has_room || count * size_of(input.dtype) > std::ssize(repeated))
      return false;
    with_type(input.dtype, [&]<class T>(T) {
      std::fill_n(reinterpret_cast<T*>(repeated.data()), count, *input.as<T>());
    });
    data[i] = repeated.data();
    has_room = false;
  }
  loop(count, output.data, data.data());
  return true;
}

}  // namespace reel::kernels
