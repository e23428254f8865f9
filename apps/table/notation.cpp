#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/notation.hpp>

namespace reel::app {
namespace {

using Action = Notation::Action;

// The forms that go with one decimal mark.
struct Mark {
  Form decimal, grouped, doubtful;

  Index proofs(const FormCounts& counts) const { return counts.of({decimal, grouped}); }
};
constexpr Mark point = {Form::point, Form::grouped_point, Form::doubtful_point};
constexpr Mark comma = {Form::comma, Form::grouped_comma, Form::doubtful_comma};

// What `mark` does in a cell such as 1.234, given its column and the whole table.
Action settle_doubt(const Mark& mark, const Mark& other, const FormCounts& column,
                    const FormCounts& table, Action without_proof) {
  if (mark.proofs(column) > other.proofs(column)) return Action::accept;
  if (column.of({other.grouped}) > 0) return Action::drop_marks;
  if (column.of({other.decimal, other.doubtful}) > 0) {  // it may be a slip of the finger
    const bool is_usual = column.of({mark.doubtful}) > column.of({other.decimal, other.doubtful});
    return is_usual && without_proof == Action::accept ? Action::accept : Action::refuse;
  }
  const bool as_decimal = mark.proofs(table) > 0;
  const bool as_thousands = other.proofs(table) > 0;
  if (as_decimal == as_thousands) return without_proof;
  if (as_decimal) return Action::accept;
  return without_proof == Action::accept ? Action::refuse : Action::drop_marks;
}

}  // namespace

Index FormCounts::of(std::initializer_list<Form> forms) const {
  Index total = 0;
  for (const Form form : forms) total += counts[static_cast<std::size_t>(form)];
  return total;
}

FormCounts& FormCounts::operator+=(const FormCounts& other) {
  for (std::size_t form = 0; form < form_count; ++form) counts[form] += other.counts[form];
  return *this;
}

bool FormCounts::is_text() const {
  Index cells = 0;
  for (const Index count : counts) cells += count;
  cells -= of({Form::missing});
  const Index decimals = of({Form::point, Form::comma, Form::doubtful_point, Form::doubtful_comma});
  return 2 * of({Form::text}) > cells && 10 * decimals < cells;
}

std::vector<Notation> choose_notations(const std::vector<FormCounts>& columns, char delimiter) {
  FormCounts table;
  for (const FormCounts& column : columns) {
    if (!column.is_text()) table += column;
  }
  // Between commas, a point is a decimal mark whatever other columns do. Semicolons come from
  // places where it may well not be.
  const FormCounts no_proofs;
  const FormCounts& for_points = delimiter == ',' ? no_proofs : table;
  const Action usual_point = delimiter == ';' ? Action::refuse : Action::accept;

  std::vector<Notation> notations;
  for (const FormCounts& column : columns) {
    Notation& notation = notations.emplace_back();
    notation.keeps_text = column.of({Form::padded, Form::decorated, Form::text}) > 0;
    const auto set = [&](Form form, Action action) {
      if (column.of({form}) == 0) return;
      notation.actions[static_cast<std::size_t>(form)] = action;
      notation.keeps_text |= action == Action::refuse;
    };
    const Mark& rarer = comma.proofs(column) > point.proofs(column) ? point : comma;
    set(rarer.decimal, Action::refuse);
    set(rarer.grouped, Action::refuse);
    set(point.doubtful, settle_doubt(point, comma, column, for_points, usual_point));
    set(comma.doubtful, settle_doubt(comma, point, column, table, Action::refuse));
  }
  return notations;
}

std::string why_not_a_number(std::string_view text) {
  const Cell cell = read_cell(text);
  if (cell.form == Form::text) return excerpt(text) + " is not a number.";
  if (cell.form == Form::decorated) {
    return excerpt(text) + " is not a plain number. Save the column without units or symbols.";
  }
  if (cell.form == Form::doubtful_point || cell.form == Form::doubtful_comma) {
    return fmt::format(
        "{} is ambiguous: it could be {} or {}. Save the file without separators of thousands, "
        "or write a decimal as {}0.",
        excerpt(text), cell.value, read_without_marks(text), text);
  }
  return excerpt(text) + " has another decimal mark than the rest of its column. Use one mark.";
}

}  // namespace reel::app
