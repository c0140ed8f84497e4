#pragma once

#include <span>
#include <string>
#include <string_view>

#include "braid/braid.hpp"

namespace braid::cli {

/// A file of a new plugin. In both members, `@NAME@` stands for the plugin's name.
struct TemplateFile {
  std::string_view name;
  std::string_view text;
};

/// The files of cli/templates, which the build embeds.
std::span<const TemplateFile> template_files();

/// Writes a project with the operator `name` into a new folder of that name, and returns what to do
/// next. A failure leaves nothing behind.
std::string scaffold_plugin(const Engine& engine, const std::string& name);

}  // namespace braid::cli
