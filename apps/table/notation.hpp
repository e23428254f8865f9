// How to read each column's numbers, decided from the forms that the table's cells take. In
// 1,234 the comma is a decimal mark or separates thousands only if other cells prove which.
#pragma once

#include <array>
#include <cmath>
#include <reel/apps/table/cell.hpp>
#include <reel/engine/shape.hpp>
#include <vector>

namespace reel::app {

struct FormCounts {
  std::array<Index, form_count> counts{};

  Index& operator[](Form form) { return counts[static_cast<std::size_t>(form)]; }
  Index of(std::initializer_list<Form> forms) const;
  FormCounts& operator+=(const FormCounts& other);
  bool is_text() const;  // mostly words, and hardly any decimals
};

struct Notation {
  enum class Action : std::uint8_t { accept, drop_marks, refuse };
  std::array<Action, form_count> actions{};
  bool keeps_text = false;

  double value(const Cell& cell, std::string_view text) const {
    const Action action = actions[static_cast<std::size_t>(cell.form)];
    if (action == Action::accept) return cell.value;
    return action == Action::drop_marks ? read_without_marks(text) : NAN;
  }
  bool operator==(const Notation&) const = default;
};

std::vector<Notation> choose_notations(const std::vector<FormCounts>& columns, char delimiter);

std::string why_not_a_number(std::string_view text);  // of a cell whose value is NaN

}  // namespace reel::app
