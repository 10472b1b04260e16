#include "engine/onnx_graph.h"

#include "base/error.h"
#include "base/protobuf.h"

namespace jebena {
namespace {

using protobuf::Field;

// The numbers of the fields that we write, by message, as onnx.proto has them.
enum ModelField { kIrVersion = 1, kProducer = 2, kGraph = 7, kOperatorSet = 8, kMetadata = 14 };
enum OperatorSetField { kSetVersion = 2 };
enum EntryField { kEntryKey = 1, kEntryValue = 2 };
enum GraphField { kNode = 1, kGraphName = 2, kInitializer = 5, kGraphInput = 11, kGraphOutput = 12 };
enum NodeField { kNodeInput = 1, kNodeOutput = 2, kOperator = 4, kAttribute = 5 };
enum AttributeField { kAttributeName = 1, kInt = 3, kString = 4, kInts = 8, kAttributeType = 20 };
enum TensorField { kDims = 1, kDataType = 2, kTensorName = 8, kRawData = 9 };
enum PortField { kPortName = 1, kPortType = 2, kTensorType = 1, kElementType = 1, kShape = 2 };
enum ShapeField { kAxis = 1, kAxisSize = 1, kAxisName = 2 };

constexpr int kIntAttribute = 2, kStringAttribute = 3, kIntsAttribute = 7;
constexpr int kFloatTensor = 1, kInt64Tensor = 7;

// Of floats with a last axis of `dim`; or with 0, of integers.
std::string Port(const std::string& name, const std::vector<std::string>& free_axes, int dim) {
  std::string shape;
  for (const std::string& axis : free_axes) shape += Field(kAxis, Field(kAxisName, axis));
  if (dim > 0) shape += Field(kAxis, Field(kAxisSize, dim));
  return Field(kPortName, name) +
         Field(kPortType, Field(kTensorType, Field(kElementType, dim > 0 ? kFloatTensor : kInt64Tensor) +
                                                 Field(kShape, shape)));
}

}  // namespace

OnnxGraph::Attribute::Attribute(const char* name, int value)
    : bytes(Field(kAttributeName, name) + Field(kAttributeType, kIntAttribute) + Field(kInt, value)) {}

OnnxGraph::Attribute::Attribute(const char* name, const Shape& values)
    : bytes(Field(kAttributeName, name) + Field(kAttributeType, kIntsAttribute)) {
  for (const int value : values) bytes += Field(kInts, value);
}

OnnxGraph::Attribute::Attribute(const char* name, const char* value)
    : bytes(Field(kAttributeName, name) + Field(kAttributeType, kStringAttribute) + Field(kString, value)) {}

OnnxGraph::Value OnnxGraph::AddInput(const std::string& name, const std::vector<std::string>& free_axes,
                                     int dim) {
  graph_ += Field(kGraphInput, Port(name, free_axes, dim));
  return name;
}

OnnxGraph::Value OnnxGraph::AddIndexInput(const std::string& name,
                                          const std::vector<std::string>& free_axes) {
  return AddInput(name, free_axes, 0);
}

void OnnxGraph::AddOutput(const std::string& name, const Value& value,
                          const std::vector<std::string>& free_axes, int dim) {
  graph_ += Field(kNode, Field(kNodeInput, value) + Field(kNodeOutput, name) + Field(kOperator, "Identity"));
  graph_ += Field(kGraphOutput, Port(name, free_axes, dim));
}

OnnxGraph::Value OnnxGraph::Constant(int type, std::span<const std::byte> bytes, const Shape& shape) {
  Value name = fmt::format("constant_{}", ++values_);
  std::string tensor = Field(kTensorName, name) + Field(kDataType, type);
  for (const int size : shape) tensor += Field(kDims, size);
  tensor += Field(kRawData, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  graph_ += Field(kInitializer, tensor);
  return name;
}

OnnxGraph::Value OnnxGraph::Floats(std::span<const float> values, const Shape& shape) {
  return Constant(kFloatTensor, std::as_bytes(values), shape);
}

OnnxGraph::Value OnnxGraph::Integers(const std::vector<int64_t>& values, const Shape& shape) {
  return Constant(kInt64Tensor, std::as_bytes(std::span(values)), shape);
}

OnnxGraph::Value OnnxGraph::Apply(const char* op, const std::vector<Value>& inputs,
                                  const std::vector<Attribute>& attributes) {
  Value name = fmt::format("{}_{}", op, ++values_);
  std::string node = Field(kNodeOutput, name) + Field(kOperator, op);
  for (const Value& input : inputs) node += Field(kNodeInput, input);
  for (const Attribute& attribute : attributes) node += Field(kAttribute, attribute.bytes);
  graph_ += Field(kNode, node);
  return name;
}

std::string OnnxGraph::Model(const OnnxMetadata& metadata) const {
  constexpr int kIr = 7, kOperators = 13;
  std::string model = Field(kIrVersion, kIr) + Field(kProducer, "jebena") +
                      Field(kOperatorSet, Field(kSetVersion, kOperators)) +
                      Field(kGraph, Field(kGraphName, "network") + graph_);
  for (const auto& [key, value] : metadata)
    model += Field(kMetadata, Field(kEntryKey, key) + Field(kEntryValue, value));
  if (model.size() > INT32_MAX) Fail("the network is larger than the 2 GB that an ONNX file can hold");
  return model;
}

}  // namespace jebena
