#include <csv.h>

#include <charconv>
#include <reel/apps/table/cell.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::app {
namespace {

void append_text(std::string& csv, std::string text) {
  if (looks_like_formula(text)) text.insert(text.begin(), '\'');
  if (!text.empty() && text.find_first_of("\",;|# \t\r\n") == std::string::npos) {
    csv += text;
    return;
  }
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.c_str(), text.size()));
  csv += quoted;
}

void append_number(std::string& csv, const View& column, Index row) {
  std::array<char, 32> digits{};
  char* end = with_type(column.dtype, [&]<class T>(T) {
    return std::to_chars(digits.begin(), digits.end(), +column.as<T>()[row * column.strides[0]])
        .ptr;
  });
  const std::string_view number(digits.data(), end);
  csv += number == "-nan" ? "nan" : number;
}

Index length_of(const CsvColumn& column, const std::string& name) {
  if (const auto* text = std::get_if<Strings>(&column)) return std::ssize(*text);
  const Shape& shape = std::get<Tensor>(column).shape();
  if (shape.rank() == 0 || shape.elements() != shape[0]) {
    fail("write_csv", "needs shape [rows] for column '{}', got {}.", name, shape);
  }
  return shape[0];
}

}  // namespace

void write_csv(const std::string& path, const Strings& names,
               const std::vector<CsvColumn>& columns) {
  if (names.empty() || names.size() != columns.size()) {
    fail("write_csv", "needs one name for each column, got {} for {}.", names.size(),
         columns.size());
  }
  const Index rows = length_of(columns[0], names[0]);
  std::string header;
  for (std::size_t position = 0; position < names.size(); ++position) {
    const Index length = length_of(columns[position], names[position]);
    if (length != rows) {
      fail("write_csv", "needs columns of one length, got {} in '{}' and {} in '{}'.", rows,
           names[0], length, names[position]);
    }
    append_text(header, names[position]);
    header += position + 1 < names.size() ? ',' : '\n';
  }

  constexpr Index block_rows = 4096;
  Strings blocks(kernels::ceil_divide(rows, block_rows));
  kernels::parallel_for(std::ssize(blocks), [&](Index block) {
    std::string csv;
    for (Index row = block * block_rows; row < std::min(rows, (block + 1) * block_rows); ++row) {
      for (const CsvColumn& column : columns) {
        if (const auto* numbers = std::get_if<Tensor>(&column)) {
          append_number(csv, numbers->view(), row);
        } else {
          append_text(csv, std::get<Strings>(column)[row]);
        }
        csv += ',';
      }
      csv.back() = '\n';
    }
    blocks[block] = std::move(csv);
  });
  std::vector<std::string_view> parts = {header};
  parts.insert(parts.end(), blocks.begin(), blocks.end());
  write_file(path, parts);
}

}  // namespace reel::app
