// From a table to a model's inputs. The columns that a model was fitted to are saved with it, so
// that another table is read in the same way, whatever the order of its columns.
#pragma once

#include <reel/apps/frame/option.hpp>
#include <reel/apps/frame/session.hpp>
#include <reel/apps/table/table.hpp>

namespace reel::app {

struct Column {
  std::string name;
  Strings labels;  // of its categories; none for numbers
  double low = 0;  // the range of its numbers in the training rows
  double high = 0;

  bool is_category() const { return !labels.empty(); }
  Index width() const { return is_category() ? std::ssize(labels) - 1 : 1; }  // once encoded
};
using Columns = std::vector<Column>;

Column describe_column(const Table& table, const std::string& name, bool as_category = false);
Strings names_of(const Columns& columns);

Tensor values_in(const Table& table, const Column& column);  // numbers, or int64 codes

// float64 [rows, features]. A category becomes one indicator for each label but the first.
Tensor encode(const Table& table, const Columns& columns);
Tensor encode(const Tensor& values, const Column& column);
Strings feature_names(const Columns& columns);  // such as "weight" and "origin=Japan"

// Refuses rows that miss a value in these columns, or leaves them out and says so.
Table without_gaps(Session& session, const Table& table, const Strings& names, bool drop_missing);
Option drop_missing_option(bool& drop_missing);

struct Inputs {
  Table table;  // the rows that are used
  Columns columns;
  Tensor x;
};

// The options of a command that finds its inputs among a table's columns.
struct InputOptions {
  std::string path;
  Strings columns, exclude, categories;
  bool drop_missing = false, keep_labels = false;

  Options options();

  // With a target, text becomes categories, and without one it is left out. Columns that are
  // constant, empty or only name their rows are left out too. All of that is reported.
  Inputs read(Session& session, const std::string& target = "") const;

  // Refuses a label that looks like a typo for another, and warns of one that only one row has.
  void check_labels(Session& session, const Table& table, const Column& column) const;
};

}  // namespace reel::app
