#include "chain/example.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "chain/index_io.h"
#include "matrix/matrix_io.h"

namespace jebena {
namespace {

// Older examples hold each weight in a byte, as 255ths.
std::vector<float> ReadByteWeights(Reader& in) {
  if (!in.binary()) return ReadVector(in);
  if (in.Raw<char>() != 1) Fail("expected a list of bytes after <DW>");
  std::vector<float> weights;
  for (const uint8_t byte : in.RawArray<uint8_t>(in.Raw<uint32_t>())) weights.push_back(byte / 255.0f);
  return weights;
}

ExampleInput ReadExampleInput(Reader& in) {
  in.Expect("<NnetIo>");
  ExampleInput input{in.Token(), ReadIndexes(in), StoredMatrix::Read(in)};
  in.Expect("</NnetIo>");
  return input;
}

ChainOutput ReadChainOutput(Reader& in) {
  in.Expect("<NnetChainSup>");
  ChainOutput output{in.Token(), ReadIndexes(in), Supervision::Read(in), {}};
  if (in.Accept("<DW2>")) {
    output.deriv_weights = ReadVector(in);
  } else if (in.Accept("<DW>")) {
    output.deriv_weights = ReadByteWeights(in);
  }
  in.Expect("</NnetChainSup>");
  return output;
}

void CheckChainOutput(const ChainOutput& output) {
  const int sequences = output.supervision.num_sequences, rows = output.supervision.num_frames();
  if (output.indexes.size() != rows) Fail("{} indexes for {} frames", output.indexes.size(), rows);
  const int64_t first = output.indexes[0].t, step = output.TimeStep();
  if (rows > sequences && step <= 0) Fail("its times do not increase");
  for (int row = 0; row < rows; ++row) {
    const Index& index = output.indexes[row];
    if (index.n != row % sequences || index.t != first + row / sequences * step) {
      Fail("index {} is out of order: rows go by evenly spaced times, then by sequence", row);
    }
  }
  if (!output.deriv_weights.empty() && output.deriv_weights.size() != rows) {
    Fail("{} derivative weights for {} frames", output.deriv_weights.size(), rows);
  }
  for (const float weight : output.deriv_weights) {
    if (!(std::isfinite(weight) && weight >= 0)) Fail("a derivative weight is {}", weight);
  }
}

}  // namespace

int StoredMatrix::rows() const {
  return std::visit([](const auto& matrix) { return matrix.rows(); }, value_);
}

int StoredMatrix::cols() const {
  return std::visit([](const auto& matrix) { return matrix.cols(); }, value_);
}

Matrix StoredMatrix::ToMatrix() const& {
  return full() ? *full() : std::get<CompressedMatrix>(value_).Decompress();
}

Matrix StoredMatrix::ToMatrix() && { return full() ? std::get<Matrix>(std::move(value_)) : ToMatrix(); }

void StoredMatrix::Compress() {
  if (full()) value_ = CompressedMatrix(*full());
}

StoredMatrix StoredMatrix::PaddedRows(int first, int count) const {
  if (!full()) return std::get<CompressedMatrix>(value_).PaddedRows(first, count);
  JEBENA_CHECK(rows() > 0);
  Matrix part(count, cols());
  for (int r = 0; r < count; ++r) {
    std::ranges::copy(full()->Row(std::clamp(first + r, 0, rows() - 1)), part.RowData(r));
  }
  return part;
}

StoredMatrix StoredMatrix::Read(Reader& in) {
  if (in.binary() && in.PeekByte() == 'C') return CompressedMatrix::Read(in);
  return ReadMatrix(in);
}

void StoredMatrix::Write(Writer& out) const {
  if (full()) return WriteMatrix(out, *full());
  std::get<CompressedMatrix>(value_).Write(out);
}

int ChainOutput::TimeStep() const {
  const size_t second = supervision.num_sequences;
  return second < indexes.size() ? indexes[second].t - indexes[0].t : 0;
}

const ExampleInput* ChainExample::FindInput(std::string_view name) const {
  const auto found = std::ranges::find(inputs, name, &ExampleInput::name);
  return found == inputs.end() ? nullptr : &*found;
}

void ChainExample::Check() const {
  if (inputs.empty() || outputs.empty()) Fail("an example needs an input and an output");
  for (const ExampleInput& input : inputs) {
    if (input.indexes.empty() || input.indexes.size() != input.features.rows()) {
      Fail("input {} has {} indexes for {} rows", Excerpt(input.name), input.indexes.size(),
           input.features.rows());
    }
  }
  for (const ChainOutput& output : outputs) InContext(output.name, [&] { CheckChainOutput(output); });
}

ChainExample ChainExample::Read(Reader& in) {
  ChainExample example;
  in.Expect("<Nnet3ChainEg>");
  in.Expect("<NumInputs>");
  for (int left = in.Count(); left > 0; --left) example.inputs.push_back(ReadExampleInput(in));
  in.Expect("<NumOutputs>");
  for (int left = in.Count(); left > 0; --left) example.outputs.push_back(ReadChainOutput(in));
  in.Expect("</Nnet3ChainEg>");
  example.Check();
  return example;
}

void ChainExample::Write(Writer& out) const {
  out.Token("<Nnet3ChainEg>").Token("<NumInputs>").Int(inputs.size()).Newline();
  for (const ExampleInput& input : inputs) {
    out.Token("<NnetIo>").Token(input.name);
    WriteIndexes(out, input.indexes);
    input.features.Write(out);
    out.Token("</NnetIo>").Newline();
  }
  out.Token("<NumOutputs>").Int(outputs.size()).Newline();
  for (const ChainOutput& output : outputs) {
    out.Token("<NnetChainSup>").Token(output.name);
    WriteIndexes(out, output.indexes);
    output.supervision.Write(out);
    out.Token("<DW2>");
    WriteVector(out, output.deriv_weights);
    out.Token("</NnetChainSup>").Newline();
  }
  out.Token("</Nnet3ChainEg>");
}

void ShiftTimes(int shift, ChainExample& example) {
  if (shift == 0) return;
  for (ExampleInput& input : example.inputs) {
    if (input.name == "ivector") continue;
    for (Index& index : input.indexes) index.t += shift;
  }
  for (ChainOutput& output : example.outputs) {
    const int step = output.TimeStep();
    if (step == 0) Fail("cannot shift an output of one frame: its subsampling factor is unknown");
    const int rounded = step * static_cast<int>(std::floor(0.5 + static_cast<double>(shift) / step));
    for (Index& index : output.indexes) index.t += rounded;
  }
}

void LimitContext(int left, int right, ChainExample& example) {
  if (left < 0 && right < 0) return;
  const auto input = std::ranges::find(example.inputs, "input", &ExampleInput::name);
  if (input == example.inputs.end()) Fail("no input is named 'input'");
  std::vector<Index>& indexes = input->indexes;
  if (!std::ranges::is_sorted(indexes, {}, &Index::t)) Fail("limit the context before merging, not after");

  const std::vector<Index>& outputs = example.outputs[0].indexes;
  const int has_left = outputs.front().t - indexes.front().t, has_right = indexes.back().t - outputs.back().t;
  if (left > has_left || right > has_right) {
    Fail("its contexts are only {} to the left and {} to the right", has_left, has_right);
  }
  const int first = left < 0 ? indexes.front().t : outputs.front().t - left;
  const int last = right < 0 ? indexes.back().t : outputs.back().t + right;
  const auto begin = std::ranges::lower_bound(indexes, first, {}, &Index::t);
  const auto end = std::ranges::upper_bound(indexes, last, {}, &Index::t);
  if (begin >= end) Fail("no input frame lies between times {} and {}", first, last);
  input->features = input->features.PaddedRows(begin - indexes.begin(), end - begin);
  indexes = std::vector(begin, end);
}

}  // namespace jebena
