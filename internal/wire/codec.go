// Package wire reads and writes protobuf messages as bytes. Proxies send far more than the server
// needs, and it sends them all much the same, so decoding and encoding in full would be most of its work.
package wire

import (
	"sync"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// Reader can be given to RecvMsg. It is called with the message, which it must not keep.
type Reader func(message []byte) error

// Parts can be given to SendMsg. They go out as one message without being copied, so they must never change.
type Parts [][]byte

// Len is the size of the message.
func (p Parts) Len() (size int) {
	for _, part := range p {
		size += len(part)
	}
	return size
}

// Codec lets a stream use [Reader] and [Parts] as well as messages.
var Codec encoding.CodecV2 = codec{encoding.GetCodecV2(proto.Name)}

type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	parts, ok := v.(Parts)
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	data := make(mem.BufferSlice, len(parts))
	for i, part := range parts {
		data[i] = mem.SliceBuffer(part)
	}
	return data, nil
}

// gRPC's own pool would clear a megabyte for each message over 32 KiB.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	read, ok := v.(Reader)
	if !ok {
		return c.CodecV2.Unmarshal(data, v)
	}
	message := scratch.Get().(*[]byte)
	defer scratch.Put(message)
	*message = (*message)[:0]
	for _, part := range data {
		*message = append(*message, part.ReadOnlyData()...)
	}
	return read(*message)
}
