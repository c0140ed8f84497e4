#pragma once

#include <memory>
#include <vector>

#include "core/operator.hpp"
#include "operators/io/output/output_file.hpp"
#include "operators/io/output/row_format.hpp"

namespace braid {

/// Turns one result into the bytes of a file, which outlives it. Unless flush() is called, those
/// bytes do not depend on how the rows were cut into batches.
class ResultWriter {
 public:
  virtual ~ResultWriter() = default;

  /// Takes a batch of output_values.
  virtual void add(const Batch& values) = 0;
  /// Writes every row that was added.
  virtual void flush() = 0;
  virtual void finish() { flush(); }
  virtual StateSize state() const = 0;
};

/// Formats and compresses pieces of the result on all cores, and writes them in order.
std::unique_ptr<ResultWriter> make_piece_writer(std::unique_ptr<RowFormat> format, OutputFile& file,
                                                TaskPool& tasks);

/// Aligns columns for a person to read, as wide as the first rows need.
std::unique_ptr<ResultWriter> make_table_writer(std::vector<OutputColumn> columns,
                                                OutputFile& file);

}  // namespace braid
