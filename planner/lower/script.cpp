#include "planner/lower/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/names.hpp"
#include "planner/lower/context.hpp"
#include "planner/lower/declare.hpp"
#include "planner/lower/endpoints.hpp"
#include "planner/lower/feeds.hpp"
#include "planner/lower/from.hpp"
#include "planner/lower/query.hpp"
#include "planner/lower/results.hpp"

namespace braid::lower {
namespace {

class Script final : public Surroundings {
 public:
  Script(Plan& plan, std::span<const ast::Statement> statements, const Bindings& bindings)
      : statements_(statements),
        bindings_(bindings),
        environment_(plan.environment()),
        builder_(plan),
        command_line_(bindings, catalogue_, environment_),
        outline_(declare_names(statements, catalogue_, command_line_, environment_)) {}

  void lower(const Span& whole) {
    for (const std::size_t index : outline_.order) lower_statement(index);
    here_ = {statements_.size(), here_.block};
    gather_results();
    if (results_.empty()) {
      throw ScriptError(whole, "the script has no result",
                        "add a query such as SELECT * FROM s, or name a stream with --output "
                        "NAME=URI");
    }
    const std::vector<Word> outputs =
        add_sinks(builder_, std::move(results_), bindings_, command_line_);
    count_unread_errors();
    command_line_.check_all_taken();
    check_locations(input_locations(), outputs, environment_);
  }

  Stream read_stream(const ast::Name& name) override {
    Definition* definition = find(name);
    if (definition == nullptr) refuse_unknown(name);
    if (definition->kind != DefinitionKind::Fed && !definition->source && !definition->stream &&
        definition->feeds.empty()) {
      throw ScriptError(name.span,
                        fmt::format("{} is a sink, so it has no rows to read", name.text),
                        "read the sink's input instead");
    }
    return read(*definition);
  }

  Stream read_file(const ast::Name& uri) override {
    auto found = files_.find(uri.text);
    if (found == files_.end()) {
      const std::string stem = file_stem(uri.text);
      Invocation source = default_source({stem, uri.span}, environment_);
      source.arguments.set("uri", uri.text, uri.span);
      command_line_.configure(source, stem);
      return files_.emplace(uri.text, add(source, {})).first->second;
    }
    builder_.journal().push_back(found->second.node);
    return found->second;
  }

  Stream call_operator(const ast::Name& name, std::span<const ast::Parameter> parameters,
                       const std::vector<Stream>& inputs) override {
    Invocation invocation = invoke(name, parameters, inputs);
    if (invocation.descriptor->role == Role::Sink) {
      throw ScriptError(name.span,
                        fmt::format("{} is a sink, so it has no rows to read", name.text),
                        "give it a statement of its own");
    }
    if (invocation.descriptor->role == Role::Source) name_source(invocation);
    return add(invocation, inputs);
  }

 private:
  /// A name that the script does not define may be bound on the command line.
  Definition* find(const ast::Name& name) {
    if (Definition* definition = catalogue_.find(name, here_)) return definition;
    const std::string* bound = command_line_.find_input(name.text);
    if (bound == nullptr) return nullptr;
    Invocation source = default_source({*bound, name.span}, environment_);
    command_line_.bind_input(source, *bound);
    command_line_.configure(source, *bound);
    Definition input{{*bound, name.span}, DefinitionKind::Source};
    input.source = std::move(source);
    if (const Definition* later = catalogue_.find_later(name, here_)) {
      input.visible_until = later->visible_from;
    }
    return &catalogue_.define(std::move(input));
  }

  [[noreturn]] void refuse_unknown(const ast::Name& name) const {
    const std::string message = fmt::format("unknown stream {}", name.text);
    if (const Definition* later = catalogue_.find_later(name, here_)) {
      throw ScriptError(name.span, message,
                        fmt::format("only the statements after its definition, on line {}, can "
                                    "read it",
                                    later->name.span.line()));
    }
    std::vector<std::string> names = catalogue_.names_at(here_);
    for (std::string& input : command_line_.input_names()) {
      if (!catalogue_.has(input)) names.push_back(std::move(input));
    }
    const std::string bind = fmt::format("declare it, or bind it with --input {}=URI", name.text);
    throw ScriptError(name.span, message,
                      names.empty()
                          ? bind
                          : fmt::format("{} (or {})", suggest(name.text, names, "streams"), bind));
  }

  /// The nodes that this adds belong to the definition, and not to the statement that reads it.
  Stream read(Definition& definition) {
    definition.is_read = true;
    return complete(definition);
  }

  Stream complete(Definition& definition) {
    if (definition.stream) return *definition.stream;
    std::vector<NodeId> of_statement = std::exchange(builder_.journal(), {});
    const Stream stream =
        definition.source ? add(*definition.source, {}) : merge_feeds(builder_, definition);
    builder_.journal() = std::move(of_statement);
    return set_stream(definition, stream);
  }

  Stream set_stream(Definition& definition, Stream stream) {
    std::string& name = builder_.plan()[stream.node].name;
    if (name.empty() && stream.port == 0) name = definition.name.text;
    return definition.stream.emplace(stream);
  }

  Invocation invoke(const ast::Name& name, std::span<const ast::Parameter> parameters,
                    const std::vector<Stream>& inputs) const {
    Invocation invocation{&require_operator(name, environment_.registry), {}, name.span};
    const OperatorDescriptor& descriptor = *invocation.descriptor;
    // The plan refuses such a call, and says more than "unknown column" would.
    if (inputs.size() < descriptor.min_inputs) return invocation;
    std::vector<Schema> schemas;
    schemas.reserve(inputs.size());
    for (const Stream& input : inputs) schemas.push_back(builder_.plan().schema(input));
    bind_parameters(invocation, parameters, schemas, environment_);
    return invocation;
  }

  /// A source without `source` takes the name of its statement. The command line may use either.
  void name_source(Invocation& source) {
    const Definition* target = outline_.targets[here_.statement];
    const auto* assignment = std::get_if<ast::Assignment>(&statements_[here_.statement].content);
    std::vector<std::string> names;
    if (const auto* given = source.arguments.find<std::string>("source")) names.push_back(*given);
    const bool is_whole = assignment != nullptr && assignment->value.inputs.empty();
    if (target != nullptr && (names.empty() || is_whole)) names.push_back(target->name.text);
    if (names.empty()) {
      const std::optional<Word> location = location_of(source.arguments);
      names.push_back(location ? file_stem(location->text) : "source");
    } else {
      for (const std::string& name : names) command_line_.bind_input(source, name);
    }
    if (!source.arguments.has("source")) source.arguments.set("source", names.front(), source.span);
    for (const std::string& name : names) command_line_.configure(source, name);
  }

  void check_source(const Invocation& source) {
    const std::optional<Word> location = location_of(source.arguments);
    if (!location && source.descriptor->name == "SOURCE") {
      const auto name = source.arguments.get<std::string>("source");
      throw ScriptError(source.span, fmt::format("nothing says where {} comes from", name),
                        fmt::format("give it a URI, or bind it with --input {}=URI", name));
    }
    if (!location) return;
    const auto is_standard_input = [](const Word& other) { return other.text == "-"; };
    if (is_standard_input(*location) &&
        std::any_of(read_.begin(), read_.end(), is_standard_input)) {
      throw ScriptError(source.span, "two sources read standard input",
                        "declare one stream, and read that twice");
    }
    read_.push_back(*location);
  }

  Stream add(const Invocation& invocation, const std::vector<Stream>& inputs) {
    if (invocation.descriptor->role == Role::Source) check_source(invocation);
    const Stream stream =
        builder_.add(*invocation.descriptor, invocation.arguments, inputs, invocation.span);
    if (!invocation.errors.empty()) {
      builder_.journal().pop_back();
      send_errors(stream.node, invocation.errors);
    }
    return stream;
  }

  void send_errors(NodeId node, const ast::Name& name) {
    Definition* definition = catalogue_.find(name, here_);
    if (definition == nullptr) definition = catalogue_.find_later(name, here_);
    if (definition == nullptr || definition->kind != DefinitionKind::Fed || definition->stream) {
      throw ScriptError(name.span, fmt::format("{} cannot take these row errors", name.text),
                        "name a new stream, and read it only after their origin");
    }
    definition->error_ports.push_back({node, Stream::kErrorPort});
  }

  void lower_statement(std::size_t index) {
    const ast::Statement& statement = statements_[index];
    here_ = {index, statement.block};
    builder_.journal().clear();
    Definition* target = outline_.targets[index];
    if (const auto* assignment = std::get_if<ast::Assignment>(&statement.content)) {
      lower_assignment(*assignment, target);
    } else if (const auto* run = std::get_if<ast::Run>(&statement.content)) {
      lower_run(*run, target);
    } else if (const auto* create = std::get_if<ast::Create>(&statement.content)) {
      if (target != nullptr) lower_create(*create, *target);
    }
  }

  /// Sends the rejected rows of every node of the statement to its ERROR INTO stream.
  Stream with_errors_sent(Stream stream) {
    const ast::Name& name = statements_[here_.statement].error_into;
    if (name.empty()) return stream;
    if (builder_.journal().empty()) {
      // The error stream needs an origin, even one that rejects nothing.
      const ExprPtr always = literal(true, TypeId::Boolean, name.span);
      stream = builder_.add("SELECT", Arguments().set("predicate", always), {stream}, name.span);
    }
    const std::set<NodeId> nodes(builder_.journal().begin(), builder_.journal().end());
    for (const NodeId node : nodes) send_errors(node, name);
    return stream;
  }

  Stream lower_operator(const ast::Operator& node) {
    const Stream stream = node.is_call ? call_operator(node.name, node.parameters, inputs_of(node))
                                       : read_stream(node.name);
    return builder_.output_port(stream, node.port, node.name);
  }

  std::vector<Stream> inputs_of(const ast::Operator& node) {
    require_operator(node.name, environment_.registry);  // Its mistake comes first in the text.
    std::vector<Stream> inputs;
    inputs.reserve(node.inputs.size());
    for (const ast::Operator& input : node.inputs) inputs.push_back(lower_operator(input));
    return inputs;
  }

  void lower_assignment(const ast::Assignment& assignment, Definition* target) {
    const ast::Operator& value = assignment.value;
    if (value.is_call && require_operator(value.name, environment_.registry).role == Role::Sink) {
      return lower_sink(assignment);
    }
    const Stream stream = with_errors_sent(lower_operator(value));
    if (target == nullptr) return add_bare_result(stream, value.span);
    if (target->kind == DefinitionKind::Local) {
      set_stream(*target, stream);
    } else {
      target->feeds.push_back({stream, here_.statement, value.span});
    }
  }

  void lower_sink(const ast::Assignment& assignment) {
    const ast::Operator& call = assignment.value;
    const std::vector<Stream> inputs = inputs_of(call);
    Invocation sink = invoke(call.name, call.parameters, inputs);
    const std::string& alias = assignment.name.text;
    std::string name = sink.arguments.get<std::string>("sink", alias.empty() ? "sink" : alias);
    results_.push_back({std::move(name), inputs, std::move(sink), here_.statement, alias});
  }

  Stream lower_whole_query(const ast::Query& query) {
    QueryContext context{builder_, *this};
    return with_errors_sent(lower_query(context, query));
  }

  void lower_run(const ast::Run& run, Definition* target) {
    const Stream stream = lower_whole_query(*run.query);
    if (target == nullptr) return add_bare_result(stream, run.query->span);
    target->feeds.push_back({stream, here_.statement, run.query->span,
                             run.form != ast::Run::Form::Insert, run.columns});
  }

  void lower_create(const ast::Create& create, Definition& target) {
    if (create.query) {
      const Stream stream = lower_whole_query(*create.query);
      if (create.object == ast::ObjectKind::Table &&
          builder_.plan().schema(stream).timing.clock != Clock::Table) {
        throw ScriptError(create.name.span, "a table can be computed only from other tables",
                          "use CREATE VIEW, or declare the inputs with CREATE TABLE");
      }
      target.feeds.push_back({stream, here_.statement, create.query->span, true});
    } else if (target.source) {
      if (target.source->errors.empty()) {
        target.source->errors = statements_[here_.statement].error_into;
      }
      if (!target.source->errors.empty()) complete(target);
    }
  }

  void add_bare_result(Stream stream, const Span& span) {
    const ast::Name& given = statements_[here_.statement].query_name;
    results_.push_back({given.empty() ? "query" : given.text,
                        {stream},
                        default_sink(span, environment_),
                        here_.statement});
  }

  void add_result(Definition& definition, std::size_t statement) {
    results_.push_back({definition.name.text,
                        {read(definition)},
                        definition.sink.value_or(default_sink(definition.name.span, environment_)),
                        statement});
  }

  void gather_results() {
    for (Definition& definition : catalogue_.definitions()) {
      const bool is_unread =
          definition.kind == DefinitionKind::Local && definition.stream && !definition.is_read;
      // Odysseus scripts declare sinks that only some of their variants use.
      const bool is_idle_sink =
          definition.sink && definition.writers.empty() && location_of(definition.sink->arguments);
      if ((definition.sink && !is_idle_sink) || is_unread) {
        add_result(definition, definition.writers.empty() ? definition.position.statement
                                                          : definition.writers.back());
      } else if (!definition.feeds.empty()) {
        complete(definition);  // For its mistakes.
      }
    }
    std::erase_if(results_,
                  [&](const Result& result) { return result.statement < outline_.first_running; });
    order_results(results_);
    for (const auto& output : bindings_.outputs) add_requested_result(output.first);
  }

  /// --output makes a result of any stream that it names.
  void add_requested_result(const std::string& name) {
    const auto is_it = [&](const Result& result) { return result.is_named(name); };
    if (name.empty() || std::any_of(results_.begin(), results_.end(), is_it)) return;
    if (Definition* definition = find({name})) add_result(*definition, here_.statement);
  }

  /// The rows in an error stream that nothing reads are at least counted.
  void count_unread_errors() {
    for (const Definition& definition : catalogue_.definitions()) {
      if (definition.is_read || definition.error_ports.empty()) continue;
      const ast::Name& name = definition.name;
      builder_.add("DISCARD", Arguments().set("sink", name.text, name.span), definition.error_ports,
                   name.span);
    }
  }

  /// Inputs that are declared and never read count too: they are still the user's data.
  std::vector<Word> input_locations() {
    std::vector<Word> locations = read_;
    for (const Definition& definition : catalogue_.definitions()) {
      if (!definition.source || definition.stream) continue;
      if (auto location = location_of(definition.source->arguments)) locations.push_back(*location);
    }
    return locations;
  }

  std::span<const ast::Statement> statements_;
  const Bindings& bindings_;
  const Environment& environment_;
  Builder builder_;
  Catalogue catalogue_;
  CommandLine command_line_;
  Outline outline_;
  Position here_;
  std::map<std::string, Stream> files_;
  std::vector<Word> read_;
  std::vector<Result> results_;
};

}  // namespace

void lower_statements(Plan& plan, std::span<const ast::Statement> statements,
                      const Bindings& bindings, const Span& whole) {
  Script(plan, statements, bindings).lower(whole);
}

}  // namespace braid::lower
