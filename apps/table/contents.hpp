// What the reader of each format hands to a Table.
#pragma once

#include <map>
#include <reel/apps/table/table.hpp>
#include <reel/engine/io/file.hpp>

namespace reel::app {

constexpr Index most_columns = 100'000;

struct TableColumn {
  std::string name;
  bool is_listed = true;  // false for one that the header leaves unnamed, such as an index
  bool is_text = false;
  std::vector<double> values;  // NaN where a cell is not a number
  Strings text;                // the cells as written; empty if `values` says it all
};

struct Table::Contents {
  std::string source;
  std::vector<TableColumn> columns;
  std::vector<Index> lines;  // where each row starts, from 1
  std::string line_word = "line";
  Strings notes;
  std::multimap<std::string, Index, std::less<>> positions;  // by name; the Table fills it
};

Table read_table(const InputFile& file);
Table::Contents read_text_table(const InputFile& file);
Table::Contents read_array_table(const InputFile& file);

std::string default_column_name(Index position);
void require_column_limit(const std::string& source, Index columns);

// For messages.
std::string counted(Index count, std::string_view noun);  // "1 row", "2 rows"
std::string excerpt(std::string_view text);               // short, printable and in quotes

}  // namespace reel::app
