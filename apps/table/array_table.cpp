// A .npy or .npz file as a table: each vector is a column, and each matrix is several.
#include <numeric>
#include <reel/apps/table/contents.hpp>
#include <reel/engine/io/npy.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel::app {

Table::Contents read_array_table(const InputFile& file) {
  Table::Contents table{.source = file.name(), .line_word = "row"};
  const NamedTensors arrays = is_npy(file) ? NamedTensors{{"", read_npy(file)}} : read_npz(file);
  const NamedTensor* first = nullptr;
  for (const NamedTensor& entry : arrays) {
    const auto& [name, array] = entry;
    if (array.rank() < 1 || array.rank() > 2 || array.size() == 0) {
      const std::string shape = to_string(array.shape());
      if (arrays.size() == 1)
        fail(file.name(), "needs shape [rows] or [rows, columns] with some data, got {}.", shape);
      table.notes.push_back(fmt::format("Left out {}, which has shape {}.", excerpt(name), shape));
      continue;
    }
    if (!first) first = &entry;
    if (array.shape(0) != first->tensor.shape(0)) {
      fail(file.name(), "needs arrays of one length, but {} has {} and {} has {}.",
           excerpt(first->name), counted(first->tensor.shape(0), "row"), excerpt(name),
           array.shape(0));
    }
    const Tensor matrix = reshape(array, {array.shape(0), -1});
    const Index width = matrix.shape(1);
    require_column_limit(file.name(), std::ssize(table.columns) + width);
    for (Index position = 0; position < width; ++position) {
      TableColumn& column = table.columns.emplace_back();
      column.name = name.empty() ? default_column_name(position) : name;
      if (!name.empty() && width > 1) column.name += std::to_string(position + 1);
      column.values = select(matrix, 1, position).to_vector();
    }
  }
  if (!first) fail(file.name(), "has no array of shape [rows] or [rows, columns].");
  table.lines.resize(first->tensor.shape(0));
  std::iota(table.lines.begin(), table.lines.end(), 1);
  return table;
}

}  // namespace reel::app
