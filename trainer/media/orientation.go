package media

import (
	"encoding/binary"
	"io"
	"math"
)

var le, be = binary.LittleEndian, binary.BigEndian

// orientation says how to stand a stored picture upright: flip its axes, then swap them.
type orientation struct{ flipX, flipY, transposed bool }

// orientations is indexed by the value of EXIF's tag.
var orientations = [9]orientation{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {transposed: true},
	6: {flipY: true, transposed: true},
	7: {flipX: true, flipY: true, transposed: true},
	8: {flipX: true, transposed: true},
}

// readOrientation takes missing or malformed EXIF for upright, as viewers do.
func readOrientation(file io.ReaderAt, format string) orientation {
	start := int64(-1)
	switch format {
	case "tiff":
		start = 0
	case "jpeg":
		start = jpegExif(file)
	case "png":
		start = pngExif(file)
	case "webp":
		riffChunks(file, func(name string, offset, _ int64) bool {
			if name == "EXIF" {
				start = offset
			}
			return start < 0
		})
	}
	if start < 0 {
		return orientation{}
	}
	if string(bytesAt(file, start, 6)) == exifPrefix {
		start += 6
	}
	return tiffOrientation(io.NewSectionReader(file, start, math.MaxInt64-start))
}

const exifPrefix = "Exif\x00\x00"

// bytesAt reads zeros past the end of the file.
func bytesAt(file io.ReaderAt, offset int64, n int) []byte {
	b := make([]byte, n)
	_, _ = file.ReadAt(b, offset)
	return b
}

func jpegExif(file io.ReaderAt) int64 {
	const app1, startOfScan = 0xe1, 0xda
	for at := int64(2); ; {
		segment := bytesAt(file, at, 10)
		switch {
		case segment[0] != 0xff || segment[1] == startOfScan:
			return -1
		case segment[1] == 0xff: // a fill byte
			at++
		case segment[1] == app1 && string(segment[4:]) == exifPrefix:
			return at + 4
		default:
			at += 2 + int64(be.Uint16(segment[2:]))
		}
	}
}

func pngExif(file io.ReaderAt) int64 {
	for at := int64(8); ; {
		chunk := bytesAt(file, at, 8)
		switch string(chunk[4:]) {
		case "eXIf":
			return at + 8
		case "IEND", "\x00\x00\x00\x00":
			return -1
		}
		at += 12 + int64(be.Uint32(chunk))
	}
}

func tiffOrientation(tiff io.ReaderAt) orientation {
	const tag, entryBytes = 0x0112, 12
	header := bytesAt(tiff, 0, 8)
	var order binary.ByteOrder = le
	if header[0] == 'M' {
		order = be
	}
	directory := int64(order.Uint32(header[4:]))
	entries := bytesAt(tiff, directory+2, entryBytes*int(order.Uint16(bytesAt(tiff, directory, 2))))
	for ; len(entries) > 0; entries = entries[entryBytes:] {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == tag && int(value) < len(orientations) {
			return orientations[value]
		}
	}
	return orientation{}
}
