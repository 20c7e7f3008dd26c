package wire

import (
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field is one field of a message. The zero Field is an absent one, and reads as its type's default.
type Field struct {
	Number protowire.Number
	Bytes  []byte // of a string or a message
	Uint   uint64
}

// Malformed is the number of the last field in a message that does not end where a field does.
const Malformed protowire.Number = -1

// Float reads a double.
func (f Field) Float() float64 { return math.Float64frombits(f.Uint) }

// Fields yields the fields of a message, and does not look inside them.
func Fields(message []byte) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		var f Field
		for len(message) > 0 {
			if message = f.take(message); !yield(f) {
				return
			}
		}
	}
}

// take reads the first field of a message that has one, and returns the rest.
func (f *Field) take(message []byte) (rest []byte) {
	number, kind, size := protowire.Number(message[0]>>3), protowire.Type(message[0]&7), 1
	if message[0] >= 0x80 || number == 0 { // nearly every tag is one byte, and spared this call
		number, kind, size = protowire.ConsumeTag(message)
	}
	*f = Field{Number: number}
	rest = message[max(size, 0):]
	switch {
	case size < 0:
	case kind == protowire.BytesType:
		f.Bytes, size = protowire.ConsumeBytes(rest)
	case kind == protowire.VarintType:
		f.Uint, size = protowire.ConsumeVarint(rest)
	case kind == protowire.Fixed64Type:
		f.Uint, size = protowire.ConsumeFixed64(rest)
	default:
		size = protowire.ConsumeFieldValue(number, kind, rest)
	}
	if size < 0 {
		*f = Field{Number: Malformed}
		return nil
	}
	return rest[size:]
}

// Find follows a path of field numbers into a message, taking the first field with each.
func Find(message []byte, path ...protowire.Number) (f Field) {
	for _, number := range path {
		for f.Number = 0; f.Number != number; message = f.take(message) {
			if len(message) == 0 {
				return Field{}
			}
		}
		message = f.Bytes
	}
	return f
}

// Without returns a copy of a message that lacks one field. What is malformed stays, for a decoder to refuse.
func Without(message []byte, number protowire.Number) (kept []byte) {
	for f := (Field{}); len(message) > 0; {
		rest := f.take(message)
		if f.Number != number {
			kept = append(kept, message[:len(message)-len(rest)]...)
		}
		message = rest
	}
	return kept
}

// Nest returns the parts that make a message a field of another.
func Nest(number protowire.Number, message Parts) Parts {
	head := protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.BytesType), uint64(message.Len()))
	return append(Parts{head}, message...)
}
