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

func (m message) each(field protowire.Number, values []message) message {
	for _, value := range values {
		m = m.bytes(field, value)
	}
	return m
}

// An elementType is a TensorProto.DataType.
type elementType int

const (
	onnxFloat  elementType = 1
	onnxInt64  elementType = 7
	onnxBool   elementType = 9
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

// An attribute is one of a node's settings: a graph if it has one, or else an integer.
type attribute struct {
	name  string
	value int
	graph message
}

func nodeProto(op string, inputs, outputs []string, attributes []attribute) (m message) {
	const typeInt, typeGraph = 2, 5
	for _, input := range inputs {
		m = m.text(1, input)
	}
	for _, output := range outputs {
		m = m.text(2, output)
	}
	m = m.text(4, op)
	for _, a := range attributes {
		if named := (message{}).text(1, a.name); a.graph != nil {
			m = m.bytes(5, named.bytes(6, a.graph).int(20, typeGraph))
		} else {
			m = m.bytes(5, named.int(3, a.value).int(20, typeInt))
		}
	}
	return m
}

// anyRows stands in a shape for a length that the caller chooses.
const anyRows = -1

// valueProto is the ValueInfoProto of a tensor.
func valueProto(name string, element elementType, shape ...int) message {
	var dimensions message
	for _, length := range shape {
		if length == anyRows {
			dimensions = dimensions.bytes(1, message{}.text(2, "rows"))
		} else {
			dimensions = dimensions.bytes(1, message{}.int(1, length))
		}
	}
	tensor := message{}.int(1, int(element)).bytes(2, dimensions)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensor))
}

func graphProto(name string, nodes, tensors, inputs, outputs []message) message {
	return message{}.each(1, nodes).text(2, name).each(5, tensors).each(11, inputs).each(12, outputs)
}

func modelProto(graph message, doc string, metadata [][2]string) message {
	const irVersion, operatorSet = 7, 13
	m := message{}.int(1, irVersion).text(2, "newel").text(6, doc).bytes(7, graph).bytes(8, message{}.text(1, "").int(2, operatorSet))
	for _, entry := range metadata {
		m = m.bytes(14, message{}.text(1, entry[0]).text(2, entry[1]))
	}
	return m
}
