// The names of a struct's members and of an enum's values, which C++20 does not offer. But a
// function template can see its own signature, where its template argument is spelled by name.
#pragma once

#include <boost/pfr/core.hpp>
#include <string>
#include <tuple>
#include <vector>

namespace reel {

template <class T>
constexpr auto members_of(T& object) {
  if constexpr (requires { object.fields(); }) {
    return object.fields();
  } else {
    return boost::pfr::structure_tie(object);
  }
}

template <class T>
inline T specimen = T();  // only the addresses of its members are used

template <auto member>
std::string_view signature_with() {
  return __PRETTY_FUNCTION__;
}
std::string member_in_signature(std::string_view signature);  // empty for a value with no name

// A class whose fields() is not constexpr, or that has no default constructor, gives positions.
template <class T, std::size_t position>
std::string member_name() {
  if constexpr (std::is_default_constructible_v<T>) {
    if constexpr (requires { signature_with<&std::get<position>(members_of(specimen<T>))>(); }) {
      return member_in_signature(signature_with<&std::get<position>(members_of(specimen<T>))>());
    }
  }
  return std::to_string(position);
}

// Of the values 0 to 31. Only an enum with a fixed underlying type may hold those that it lacks.
template <class Enum>
std::vector<std::string_view> enum_signatures() {
  if constexpr (requires { Enum{31}; }) {
    return []<int... value>(std::integer_sequence<int, value...>) {
      return std::vector{signature_with<static_cast<Enum>(value)>()...};
    }(std::make_integer_sequence<int, 32>{});
  }
  return {};
}

}  // namespace reel
