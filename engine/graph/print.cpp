#include "engine/graph/print.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

namespace acerlab::graph {
namespace {

constexpr std::array kFunctionNames{
    "copy",      "negate",   "relu",       "tanh",        "sigmoid",  "exp",      "log",
    "sqrt",      "abs",      "add",        "subtract",    "multiply", "divide",   "pow",
    "minimum",   "maximum",  "less",       "at_most",     "greater",  "at_least", "equal",
    "where",     "sum",      "max",        "linear_scan", "matmul",   "gather",   "scatter_add",
    "remainder", "to_float", "to_integer", "arange",      "uniform",  "normal"};
static_assert(kFunctionNames.size() == static_cast<int>(Function::kNormal) + 1);

/// Returns the shapes that set the node's cost.
std::string shapes_of(const Node& node) {
  const std::string out = node.outputs.front().shape.text();
  if (node.kind == Kind::kProduct || node.function == Function::kProduct)
    return node.inputs[0].shape.text() + " @ " + node.inputs[1].shape.text();
  return is_reduction(node.function) ? node.inputs.front().shape.text() + " to " + out : out;
}

/// Numbers the buffers in order of appearance.
class Names {
 public:
  int number(const Region& x) {
    return numbers_.try_emplace(x.buffer.get(), std::ssize(numbers_)).first->second;
  }

  /// Returns text such as "%3", or "%3~" for a part of the buffer or another view of it.
  std::string of(const Operand& x) {
    if (!x)
      return x.type == DType::of<int>() ? fmt::to_string(std::bit_cast<int>(x.constant))
                                        : fmt::to_string(x.constant);
    return fmt::format("%{}{}", number(x), x.shape == x.buffer->shape && x.is_contiguous() ? "" : "~");
  }

  std::string of(const std::vector<Operand>& all, bool with_shapes) {
    std::vector<std::string> names;
    for (const Operand& x : all) {
      if (x.type.size > 0) names.push_back(with_shapes ? of(x) + ' ' + x.shape.text() : of(x));
    }
    return fmt::to_string(fmt::join(names, ", "));
  }

 private:
  std::map<const Buffer*, int> numbers_;
};

std::string site_of(const Node& node) {
  const auto& [scope, line] = node.site;
  return scope.empty() || line.empty() ? scope + line : scope + ", " + line;
}

/// Returns the text as a string of the DOT language, in which a line ends with "\n".
std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (const char letter : text)
    result += letter == '\n' ? "\\n"
              : letter == '"' || letter == '\\' || letter == '&'
                  ? (letter == '&' ? "&amp;" : std::string{'\\', letter})
                  : std::string{letter};
  return result + '"';
}

}  // namespace

std::string name_of(const Node& node) {
  switch (node.kind) {
    case Kind::kInstruction: return kFunctionNames.at(static_cast<int>(node.function));
    case Kind::kProduct:
      return fmt::format("{}matmul{}{}", node.is_sparse ? "sparse " : "", node.inputs[2] ? "+add" : "",
                         node.relu ? "+relu" : "");
    case Kind::kToDense: return "to_dense";
    default: return node.name;
  }
}

std::string title_of(const Launch& launch) {
  std::vector<std::string> scopes;
  for (const Node& node : launch.nodes) {
    if (!node.site.scope.empty() && std::ranges::count(scopes, node.site.scope) == 0)
      scopes.push_back(node.site.scope);
  }
  const std::string where = scopes.empty() ? "" : fmt::format(" in {}", fmt::join(scopes, ", "));
  if (launch.first().kind == Kind::kKernel) return name_of(launch.first()) + where;
  const auto size = [](const Node& node) {
    return std::max(node.inputs.front().shape.elements(), node.outputs.front().shape.elements());
  };
  const Node& largest = *std::ranges::max_element(launch.nodes, {}, size);
  if (launch.nodes.size() == 1) return fmt::format("{} {}{}", name_of(largest), shapes_of(largest), where);
  return fmt::format("{} {} ops, up to {}{}", launch.is_fused ? "fused" : "side by side", launch.nodes.size(),
                     launch.is_fused && !is_reduction(largest.function) ? largest.outputs.front().shape.text()
                                                                        : shapes_of(largest),
                     where);
}

std::string as_text(const std::vector<Launch>& launches) {
  Names names;
  std::string text;
  for (int number = 1; const Launch& launch : launches) {
    text += fmt::format("launch {}: {}{}\n", number++, title_of(launch),
                        launch.is_fused ? fmt::format(", in tiles of {} rows", launch.tile_rows) : "");
    for (const Node& node : launch.nodes) {
      const std::string inputs = names.of(node.inputs, false), site = site_of(node);
      text += fmt::format("  {} = {}({}){}\n", names.of(node.outputs, true), name_of(node), inputs,
                          site.empty() ? "" : "  # " + site);
    }
  }
  return text;
}

std::string as_dot(const std::vector<Launch>& launches) {
  Names names;
  std::string nodes;
  std::set<std::string> edges;
  std::multimap<const Buffer*, std::pair<int, const Region*>> writes;
  const auto link = [&](const Operand& input, int reader) {
    bool is_computed = false;
    for (auto [write, end] = writes.equal_range(input.buffer.get()); write != end; ++write) {
      if (!may_overlap(input, *write->second.second)) continue;
      is_computed = true;
      edges.insert(fmt::format("  n{} -> n{};\n", write->second.first, reader));
    }
    if (is_computed) return;
    edges.insert(fmt::format("  in{0} [shape=plaintext, label={1}];\n  in{0} -> n{2};\n", names.number(input),
                             quoted("input " + input.buffer->shape.text()), reader));
  };
  for (int id = 0; const Launch& launch : launches) {
    if (launch.nodes.size() > 1)
      nodes += fmt::format("  subgraph cluster{} {{\n  label={};\n", id, quoted(title_of(launch)));
    for (const Node& node : launch.nodes) {
      const std::string shapes = node.kind == Kind::kKernel ? "" : shapes_of(node);
      nodes +=
          fmt::format("  n{} [label={}];\n", id, quoted(name_of(node) + ' ' + shapes + '\n' + site_of(node)));
      for (const Operand& input : node.inputs) {
        if (input) link(input, id);
      }
      for (const Operand& output : node.outputs) writes.emplace(output.buffer.get(), std::pair(id, &output));
      ++id;
    }
    if (launch.nodes.size() > 1) nodes += "  }\n";
  }
  return fmt::format("digraph step {{\n  node [shape=box];\n{}{}}}\n", nodes, fmt::join(edges, ""));
}

}  // namespace acerlab::graph
