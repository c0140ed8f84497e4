#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "braid/error.hpp"

// An element of a DataStream travels through the engine as packed bytes beside its keys, so the
// engine owns it, frees it with its row, and allocates nothing for it.

namespace braid {

/// Specialise this to list all the members of a struct, which gives them names and positions:
///
///     template <>
///     struct braid::Fields<Order> {
///       static constexpr std::tuple list{field("id", &Order::id), field("shop", &Order::shop)};
///     };
template <typename T>
struct Fields {};

template <typename Owner, typename T>
struct NamedMember {
  std::string_view name;
  T Owner::*member;
};

template <typename Owner, typename T>
constexpr NamedMember<Owner, T> field(std::string_view name, T Owner::*member) {
  return {name, member};
}

/// Specialise this for a type that Packer does not know, with `static void pack(const T&, Packer&)`
/// and `static T unpack(Unpacker&)`.
template <typename T>
struct Packing {};

namespace detail {

template <typename T, template <typename...> class Template>
inline constexpr bool kIsA = false;
template <template <typename...> class Template, typename... Parts>
inline constexpr bool kIsA<Template<Parts...>, Template> = true;

template <typename T>
concept Optional = kIsA<T, std::optional>;
template <typename T>
concept Tuple = kIsA<T, std::tuple> || kIsA<T, std::pair>;
template <typename T>
concept Listed = requires {
  Fields<T>::list;
};
template <typename T>
concept Record = Tuple<T> || Listed<T>;
template <typename T>
concept PackedByUser = requires {
  &Packing<T>::unpack;
};
template <typename T>
concept Container = requires(T all, typename T::value_type one) {
  all.insert(all.end(), one);
};
/// A copy of a view would outlive what it points to.
template <typename T>
concept PackedAsBits = std::is_trivially_copyable_v<T> && !Tuple<T> && !Optional<T> &&
                       !std::ranges::enable_borrowed_range<T>;

template <Record T>
constexpr std::size_t field_count() {
  if constexpr (Tuple<T>) {
    return std::tuple_size_v<T>;
  } else {
    return std::tuple_size_v<std::remove_const_t<decltype(Fields<T>::list)>>;
  }
}

template <std::size_t Position, typename T>
constexpr auto& field_at(T& record) {
  if constexpr (Tuple<std::remove_const_t<T>>) {
    return std::get<Position>(record);
  } else {
    return record.*std::get<Position>(Fields<std::remove_const_t<T>>::list).member;
  }
}

template <std::size_t Position, typename T>
using FieldType = std::remove_cvref_t<decltype(field_at<Position>(std::declval<T&>()))>;

/// Calls `visit` with each position of T's fields, as a constant.
template <Record T, typename Visit>
void for_each_field(Visit visit) {
  [&]<std::size_t... Positions>(std::index_sequence<Positions...>) {
    (visit(std::integral_constant<std::size_t, Positions>()), ...);
  }
  (std::make_index_sequence<field_count<T>()>());
}

template <std::size_t>
struct AnyMember {
  template <typename T>
  operator T() const;
};

template <typename T, std::size_t... Positions>
constexpr bool has_more_members(std::index_sequence<Positions...> /*listed*/) {
  return std::is_aggregate_v<T> && requires {
    T{AnyMember<Positions>()..., AnyMember<0>()};
  };
}

}  // namespace detail

/// Packs trivially copyable types, strings, containers, optionals, tuples, and structs with Fields.
class Packer {
 public:
  explicit Packer(std::string& bytes) : bytes_(bytes) {}

  template <typename T>
  void put(const T& value) {
    if constexpr (detail::PackedByUser<T>) {
      Packing<T>::pack(value, *this);
    } else if constexpr (detail::PackedAsBits<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
    } else if constexpr (std::is_same_v<T, std::string>) {
      put(value.size());
      bytes_ += value;
    } else if constexpr (detail::Optional<T>) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (detail::Record<T>) {
      static_assert(
          !detail::has_more_members<T>(std::make_index_sequence<detail::field_count<T>()>()),
          "braid::Fields must list every member of this struct, or the rest would be lost");
      detail::for_each_field<T>([&](auto at) { this->put(detail::field_at<at()>(value)); });
    } else {
      static_assert(detail::Container<T>,
                    "braid cannot keep a copy of this type: list its members in braid::Fields, "
                    "specialise braid::Packing, or in place of a view use a type that owns");
      put(value.size());
      for (const auto& item : value) put<typename T::value_type>(item);
    }
  }

 private:
  std::string& bytes_;
};

/// Reads what a Packer wrote, in the same order.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T take() {
    if constexpr (detail::PackedByUser<T>) {
      return Packing<T>::unpack(*this);
    } else if constexpr (detail::PackedAsBits<T>) {
      std::array<char, sizeof(T)> bits;
      std::memcpy(bits.data(), take_bytes(sizeof(T)).data(), sizeof(T));
      return std::bit_cast<T>(bits);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return std::string(take_bytes(take<std::size_t>()));
    } else if constexpr (detail::Optional<T>) {
      return take<bool>() ? T(std::in_place, take<typename T::value_type>()) : T();
    } else if constexpr (detail::Tuple<T>) {
      return take_tuple<T>(std::make_index_sequence<std::tuple_size_v<T>>());
    } else if constexpr (detail::Listed<T>) {
      T record{};
      detail::for_each_field<T>([&](auto at) {
        detail::field_at<at()>(record) = this->take<detail::FieldType<at(), T>>();
      });
      return record;
    } else {
      T items;
      for (auto count = take<std::size_t>(); count > 0; --count) {
        items.insert(items.end(), take<typename T::value_type>());
      }
      return items;
    }
  }

 private:
  template <typename T, std::size_t... Positions>
  T take_tuple(std::index_sequence<Positions...> /*all*/) {
    static_assert(!(std::is_reference_v<std::tuple_element_t<Positions, T>> || ...),
                  "an element must own its fields: use std::make_tuple, not std::tie");
    return T{take<detail::FieldType<Positions, T>>()...};
  }

  std::string_view take_bytes(std::size_t count) {
    if (count > rest_.size()) {
      detail::refuse_call("an element is unpacked past its end",
                          "make braid::Packing take just what it puts");
    }
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  std::string_view rest_;
};

}  // namespace braid
