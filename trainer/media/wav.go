package media

import (
	"errors"
	"fmt"
	"io"
	"math"

	"ablate/trainer/params"
)

// WAV's format tags.
const wavInteger, wavFloat, wavExtensible = 1, 3, 0xfffe

type wavDecoder struct {
	file     io.ReaderAt
	start    int64
	channels int
	width    int // bytes of one sample
	float    bool
	raw      []byte
	values   []float32
}

func (s *Sound) openWAV(fileSize int64) error {
	if found, _ := formatAt(s.file, 0); found.name != "WAV" {
		return errors.New("not a WAV, FLAC or MP3 sound")
	}
	var description []byte
	var start, size, size64 int64
	riffChunks(s.file, func(name string, offset, n int64) bool {
		switch name {
		case "ds64":
			size64 = int64(le.Uint64(bytesAt(s.file, offset+8, 8)))
		case "fmt ":
			description = bytesAt(s.file, offset, 26)
		case "data":
			start, size = offset, n
		}
		return description == nil || start == 0
	})
	if description == nil || start == 0 {
		return errors.New("the WAV file has no fmt chunk or no data chunk")
	}

	tag, frameBytes := le.Uint16(description), int(le.Uint16(description[12:]))
	if tag == wavExtensible {
		tag = le.Uint16(description[24:])
	}
	if tag != wavInteger && tag != wavFloat {
		return &UnsupportedError{fmt.Sprintf("compressed WAV (format tag %d)", tag), SoundFile}
	}
	s.Channels, s.Rate = int(le.Uint16(description[2:])), int(le.Uint32(description[4:]))
	d := &wavDecoder{file: s.file, start: start, channels: s.Channels, width: frameBytes / max(s.Channels, 1), float: tag == wavFloat}
	valid := !d.float && d.width >= 1 && d.width <= 4 || d.float && (d.width == 4 || d.width == 8)
	if !valid || d.width*d.channels != frameBytes {
		return fmt.Errorf("the WAV header is malformed: %d channels in frames of %d bytes", s.Channels, frameBytes)
	}

	if size == math.MaxUint32 && size64 > 0 {
		size = size64
	} else if unknownSize(size, s.file, start) {
		size = fileSize - start
	}
	if size > fileSize-start {
		return fmt.Errorf("the file is cut short: it has %d of its %d bytes of sound", fileSize-start, size)
	}
	s.Frames, s.decoder = size/int64(frameBytes), d
	return nil
}

// unknownSize recognises what programs write when they cannot go back to fill in the size,
// as on a pipe: all ones, about 2 GiB, or zero with no later chunk counted in the RIFF size.
func unknownSize(size int64, file io.ReaderAt, start int64) bool {
	if size == 0 {
		riff := int64(le.Uint32(bytesAt(file, 4, 4)))
		return riff+8 <= start || riff == math.MaxUint32
	}
	return size == math.MaxUint32 || size >= 1<<31-1<<16 && size <= 1<<31
}

func (d *wavDecoder) read(dst []float32, frame int64) error {
	frameBytes := d.channels * d.width
	for limit := max(1<<18/frameBytes, 1); len(dst) > 0; {
		n := min(len(dst), limit)
		d.raw = resized(d.raw, n*frameBytes)
		if _, err := d.file.ReadAt(d.raw, d.start+frame*int64(frameBytes)); err != nil {
			return err
		}
		values := dst[:n]
		if d.channels > 1 {
			d.values = resized(d.values, n*d.channels)
			values = d.values
		}
		if err := d.convert(values, d.raw); err != nil {
			return err
		}
		for i := 0; d.channels > 1 && i < n; i++ {
			var sum float32
			for _, v := range values[i*d.channels:][:d.channels] {
				sum += v
			}
			dst[i] = sum / float32(d.channels)
		}
		dst, frame = dst[n:], frame+int64(n)
	}
	return nil
}

func (d *wavDecoder) convert(dst []float32, raw []byte) error {
	switch {
	case d.float:
		for i := range dst {
			if d.width == 4 {
				dst[i] = math.Float32frombits(le.Uint32(raw[4*i:]))
			} else {
				dst[i] = float32(math.Float64frombits(le.Uint64(raw[8*i:])))
			}
			if !(math.Abs(float64(dst[i])) < 1e30) { // larger ones would overflow in mixing and resampling
				return errors.New("it has a sample that is not a finite number, or is far too large")
			}
		}
	case d.width == 1:
		for i := range dst {
			dst[i] = (float32(raw[i]) - 128) / 128
		}
	case d.width == 2:
		for i := range dst {
			dst[i] = float32(int16(le.Uint16(raw[2*i:]))) / (1 << 15)
		}
	case d.width == 3:
		for i := range dst {
			b := raw[3*i : 3*i+3]
			dst[i] = float32(int32(b[0])|int32(b[1])<<8|int32(int8(b[2]))<<16) / (1 << 23)
		}
	default:
		for i := range dst {
			dst[i] = float32(int32(le.Uint32(raw[4*i:]))) / (1 << 31)
		}
	}
	return nil
}

// MaxWAVSamples is the most that a mono 16-bit WAV file can hold: over 13 hours.
const MaxWAVSamples = (math.MaxUint32 - 36) / 2

// WAVHeader starts a mono 16-bit file at 44.1 kHz. AppendPCM gives the rest.
func WAVHeader(samples int64) []byte {
	h := le.AppendUint32([]byte("RIFF"), uint32(36+2*samples))
	h = le.AppendUint32(append(h, "WAVEfmt "...), 16)
	h = le.AppendUint16(le.AppendUint16(h, wavInteger), 1)
	h = le.AppendUint32(le.AppendUint32(h, params.SampleRate), 2*params.SampleRate)
	h = le.AppendUint16(le.AppendUint16(h, 2), 16)
	return le.AppendUint32(append(h, "data"...), uint32(2*samples))
}

// AppendPCM appends a sound as 16-bit samples.
func AppendPCM(file []byte, sound []float32) []byte {
	for _, v := range sound {
		file = le.AppendUint16(file, uint16(toPCM(v)))
	}
	return file
}

// EncodeWAV is a whole mono 16-bit file at 44.1 kHz.
func EncodeWAV(sound []float32) []byte { return AppendPCM(WAVHeader(int64(len(sound))), sound) }

// Rounded is what a sound reads as once it has been through a 16-bit file.
func Rounded(sound []float32) []float32 {
	out := make([]float32, len(sound))
	for i, v := range sound {
		out[i] = float32(toPCM(v)) / (1 << 15)
	}
	return out
}

func toPCM(v float32) int16 {
	return int16(max(min(math.RoundToEven(float64(v)*(1<<15)), math.MaxInt16), math.MinInt16))
}
