// An ONNX model, of operator set 13, built a node at a time. Values are known by their names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "matrix/matrix.h"

namespace jebena {

using OnnxMetadata = std::vector<std::pair<std::string, std::string>>;

class OnnxGraph {
 public:
  using Value = std::string;
  using Shape = std::vector<int>;
  struct Attribute {
    Attribute(const char* name, int value);
    Attribute(const char* name, const Shape& values);
    Attribute(const char* name, const char* value);

    std::string bytes;
  };

  // Tensors of floats, whose sizes are the named `free_axes` and then `dim`.
  Value AddInput(const std::string& name, const std::vector<std::string>& free_axes, int dim);
  Value AddIndexInput(const std::string& name, const std::vector<std::string>& free_axes);
  void AddOutput(const std::string& name, const Value& value, const std::vector<std::string>& free_axes,
                 int dim);

  Value Floats(std::span<const float> values, const Shape& shape);
  Value Floats(ConstMatrixView values, const Shape& shape) { return Floats(Matrix(values).values(), shape); }
  Value Flat(ConstMatrixView values) { return Floats(values, {values.rows() * values.cols()}); }
  Value Float(float value) { return Floats(std::span(&value, 1), {}); }
  Value Integers(const std::vector<int64_t>& values, const Shape& shape);
  Value Integers(const std::vector<int64_t>& values) {
    return Integers(values, {static_cast<int>(values.size())});
  }
  Value Integer(int64_t value) { return Integers({value}, {}); }

  // The operator's first output.
  Value Apply(const char* op, const std::vector<Value>& inputs,
              const std::vector<Attribute>& attributes = {});

  // Part of an axis, as in Python.
  Value Slice(const Value& x, int axis, int64_t begin, int64_t end, int step = 1) {
    return Apply("Slice", {x, Integers({begin}), Integers({end}), Integers({axis}), Integers({step})});
  }
  Value Transposed(const Value& x, const Shape& order) { return Apply("Transpose", {x}, {{"perm", order}}); }
  Value Mean(const Value& x, const Shape& axes) { return Apply("ReduceMean", {x}, {{"axes", axes}}); }
  // These take [batch, frames, ...]: the number of frames, each frame's time, and each frame in another
  // shape.
  Value Frames(const Value& x) { return Apply("Gather", {Apply("Shape", {x}), Integer(1)}); }
  Value Times(const Value& x) { return Apply("Range", {Integer(0), Frames(x), Integer(1)}); }
  Value Reshaped(const Value& x, std::vector<int64_t> frame) {
    frame.insert(frame.begin(), {0, 0});
    return Apply("Reshape", {x, Integers(frame)});
  }

  // The bytes of the file.
  std::string Model(const OnnxMetadata& metadata) const;

 private:
  Value Constant(int type, std::span<const std::byte> bytes, const Shape& shape);

  std::string graph_;
  int values_ = 0;
};

}  // namespace jebena
