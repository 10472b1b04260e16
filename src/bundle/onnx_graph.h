// An ONNX model, of operator set 13, built a node at a time. Values are known by their names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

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
  void AddOutput(const std::string& name, const Value& value, const std::vector<std::string>& free_axes,
                 int dim);

  Value Floats(std::span<const float> values, const Shape& shape);
  Value Float(float value) { return Floats({&value, 1}, {}); }
  Value Integers(const std::vector<int64_t>& values, const Shape& shape);
  Value Integers(const std::vector<int64_t>& values) {
    return Integers(values, {static_cast<int>(values.size())});
  }
  Value Integer(int64_t value) { return Integers({value}, {}); }

  // The operator's first output.
  Value Apply(const char* op, const std::vector<Value>& inputs,
              const std::vector<Attribute>& attributes = {});

  // The bytes of the file.
  std::string Model(const OnnxMetadata& metadata) const;

 private:
  Value Constant(int type, std::span<const std::byte> bytes, const Shape& shape);

  std::string graph_;
  int values_ = 0;
};

}  // namespace jebena
