// The one way in which commands and demos read and write tables.
//
//   const Table table = read_table("cars.csv");
//   const Tensor x = table.matrix({"weight", "power"});
//   const Tensor y = table.numbers("fuel");
//
// A bad cell is an error only when its column is asked for, and then the message gives the file,
// line, column and cause.
#pragma once

#include <concepts>
#include <reel/engine/error.hpp>
#include <reel/engine/tensor.hpp>
#include <string>
#include <variant>
#include <vector>

namespace reel::app {

using Strings = std::vector<std::string>;

// A cell that was asked for is empty. A command that can leave such rows out says how.
struct MissingValue : Error {
  using Error::Error;
};

struct Categories {
  Strings labels;
  Tensor codes;  // int64 [rows]: positions in `labels`
};

struct TableColumn;

class Table {
 public:
  struct Contents;
  explicit Table(Contents contents);

  const std::string& source() const;  // the path, for messages
  Index rows() const;
  Strings names() const;  // with no header, they are column1, column2, ...
  Strings numeric_names() const;

  // An exact name wins. Letter case is ignored where only one column then matches.
  bool has(std::string_view name) const;
  const std::string& exact_name(std::string_view name) const;  // as the file spells it
  bool is_text(std::string_view name) const;  // mostly words; a typo does not make it so

  Tensor numbers(std::string_view name) const;         // float64 [rows], all finite
  Tensor numbers_or_nan(std::string_view name) const;  // NaN where missing; may be infinite
  Tensor matrix(const Strings& names) const;           // float64 [rows, names]
  Strings text(std::string_view name) const;

  // The distinct values of any column, sorted; or codes for labels that are already known.
  Categories categories(std::string_view name) const;
  Categories categories(std::string_view name, const Strings& labels) const;

  // Without the rows that miss a value in one of these columns. A note says how many went.
  Table complete_rows(const Strings& names) const;

  // In these columns, a cell that is one of `marks`, such as "failed" or "-999", becomes missing.
  Table with_missing(const Strings& names, const Strings& marks) const;

  std::string where(Index row, std::string_view name) const;  // "a.csv, line 7, column 2 ('y')"
  const Strings& notes() const;  // what was left out or assumed, and why
  std::string summary() const;   // rows and columns, then the notes; no final newline

 private:
  std::vector<Index> matches(std::string_view name) const;
  const TableColumn& column(std::string_view name) const;
  const TableColumn& numeric_column(std::string_view name, bool must_be_finite) const;

  std::shared_ptr<const Contents> contents_;
};

// CSV, TSV or space-separated text, .npy or .npz, told apart by content. "-" is standard input.
Table read_table(const std::string& path);

// Numbers get the digits that read back exactly. Text that a spreadsheet would run as a formula
// gets a leading apostrophe, which read_table takes off again.
using CsvColumn = std::variant<Tensor, Strings>;  // a tensor has shape [rows] or [rows, 1]
void write_csv(const std::string& path, const Strings& names,
               const std::vector<CsvColumn>& columns);

template <std::same_as<Tensors> Columns>
void write_csv(const std::string& path, const Strings& names, const Columns& columns) {
  write_csv(path, names, std::vector<CsvColumn>(columns.begin(), columns.end()));
}

}  // namespace reel::app
