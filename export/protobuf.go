package export

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is an encoded protocol buffer. The field numbers in this file are those of onnx.proto.
type message []byte

func (m message) int(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}

// An elementType is a TensorProto.DataType.
type elementType int

const (
	onnxFloat  elementType = 1
	onnxInt64  elementType = 7
	onnxDouble elementType = 11
)

func tensorProto(name string, element elementType, shape []int, values []float64) (m message) {
	for _, length := range shape {
		m = m.int(1, length)
	}
	var raw []byte
	for _, value := range values {
		switch element {
		case onnxFloat:
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(value)))
		case onnxDouble:
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(value))
		case onnxInt64:
			raw = binary.LittleEndian.AppendUint64(raw, uint64(int64(value)))
		}
	}
	return m.int(2, int(element)).text(8, name).bytes(9, raw)
}

// An attribute is one of a node's settings. All that are needed here are integers.
type attribute struct {
	name  string
	value int
}

func nodeProto(op string, inputs []string, output string, attributes []attribute) (m message) {
	const typeInt = 2
	for _, input := range inputs {
		m = m.text(1, input)
	}
	m = m.text(2, output).text(4, op)
	for _, a := range attributes {
		m = m.bytes(5, message{}.text(1, a.name).int(3, a.value).int(20, typeInt))
	}
	return m
}

// rowsProto is the ValueInfoProto of a matrix with any number of rows.
func rowsProto(name string, element elementType, width int) message {
	shape := message{}.bytes(1, message{}.text(2, "rows")).bytes(1, message{}.int(1, width))
	tensor := message{}.int(1, int(element)).bytes(2, shape)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensor))
}

func graphProto(name string, nodes, tensors []message, input, output message) (m message) {
	for _, node := range nodes {
		m = m.bytes(1, node)
	}
	m = m.text(2, name)
	for _, tensor := range tensors {
		m = m.bytes(5, tensor)
	}
	return m.bytes(11, input).bytes(12, output)
}

func modelProto(graph message, doc string, metadata [][2]string) message {
	const irVersion, operatorSet = 7, 13
	m := message{}.int(1, irVersion).text(2, "newel").text(6, doc).bytes(7, graph).bytes(8, message{}.text(1, "").int(2, operatorSet))
	for _, entry := range metadata {
		m = m.bytes(14, message{}.text(1, entry[0]).text(2, entry[1]))
	}
	return m
}
