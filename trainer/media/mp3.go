package media

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/hajimehoshi/go-mp3"
)

const (
	markEvery    = 1024 // frames between the places that an Index keeps: 27 s
	decoderDelay = 529  // samples
	warmUpFrames = 2    // fill the overlap and the synthesis filter
	// A frame's data may start up to 511 bytes back, which at the lowest bit rates is this many frames.
	reservoirFrames = 96
)

// mp3Decoder finds the frames that a part of the sound needs, and hands just those to the library,
// whose own seeking reads the whole file and ignores the bit reservoir and the encoder's delay.
type mp3Decoder struct {
	file  io.ReaderAt
	end   int64
	first mp3Header
	marks []int64
	delay int64 // decoded samples before the sound's start
}

func (s *Sound) openMP3(start, size int64) error {
	walk := newMP3Walk(s.file, start, size, 0)
	frame := walk.next()
	if frame == nil {
		return errors.New("not a WAV, FLAC or MP3 sound")
	}
	first := mp3Header(be.Uint32(frame))
	if first.rate() < 16000 {
		return &UnsupportedError{"MP3 below 16 kHz", SoundFile}
	}
	d := &mp3Decoder{file: s.file, end: size, first: first}
	summary, tagged := parseXing(frame)
	if d.delay = summary.delay; tagged {
		start = walk.offset
	}
	if s.Marks == nil {
		var count int64
		for walk = newMP3Walk(s.file, start, size, first); ; count++ {
			if frame = walk.next(); frame == nil {
				break
			}
			if !mp3Header(be.Uint32(frame)).librarySized() {
				return &UnsupportedError{"MP3 at 22.05 kHz and this bit rate", SoundFile}
			}
			if count%markEvery == 0 {
				s.Marks = append(s.Marks, walk.offset-int64(len(frame)))
			}
		}
		if count+1 < summary.frames { // some encoders count the summary itself
			return fmt.Errorf("the file is cut short: it has %d of its %d MP3 frames", count, summary.frames)
		}
		s.Frames = max(count*first.samples()-summary.delay-summary.padding, 0)
	}
	d.marks = s.Marks
	s.Rate, s.Channels, s.decoder = first.rate(), first.channels(), d
	return nil
}

func (d *mp3Decoder) read(dst []float32, sample int64) error {
	sample += d.delay
	perFrame := d.first.samples()
	warm, end := max(sample/perFrame-warmUpFrames, 0), (sample+int64(len(dst))-1)/perFrame+1
	mark := max(warm-reservoirFrames, 0) / markEvery
	walk := newMP3Walk(d.file, d.marks[mark], d.end, d.first)

	var frames [][]byte
	for i := mark * markEvery; i < end; i++ {
		frame := walk.next()
		if frame == nil {
			return errors.New("the file is cut short")
		}
		if i >= warm-reservoirFrames {
			frames = append(frames, bytes.Clone(frame))
		}
	}
	lead := len(frames) - int(end-warm)
	for needed := reservoirOf(frames[lead]); needed > 0 && lead > 0; {
		lead--
		needed -= payloadOf(frames[lead])
	}
	frames = frames[lead:]
	held := 0
	for _, frame := range frames {
		if reservoirOf(frame) > held {
			mute(frame, held)
		}
		held = reservoirOf(frame) + payloadOf(frame)
	}

	decoder, err := mp3.NewDecoder(bytes.NewBuffer(bytes.Join(frames, nil)))
	if err != nil {
		return err
	}
	skip := sample - (end-int64(len(frames)))*perFrame
	pcm := make([]byte, 4*(skip+int64(len(dst)))) // always 16-bit stereo
	if _, err := io.ReadFull(decoder, pcm); err != nil {
		return err
	}
	for i := range dst {
		pair := pcm[4*(skip+int64(i)):]
		dst[i] = (float32(int16(le.Uint16(pair))) + float32(int16(le.Uint16(pair[2:])))) / (1 << 16)
	}
	return nil
}

// mp3Summary is what the first frame says of the others, when it holds a Xing tag in place of sound.
type mp3Summary struct{ frames, delay, padding int64 }

func parseXing(frame []byte) (summary mp3Summary, found bool) {
	tag := bytesAt(bytes.NewReader(frame), int64(4+mp3Header(be.Uint32(frame)).sideBytes()), 144)
	if name := string(tag[:4]); name != "Xing" && name != "Info" {
		return summary, false
	}
	flags, at := tag[7], 8
	if flags&1 != 0 {
		summary.frames = int64(be.Uint32(tag[at:]))
	}
	for bit, size := range []int{4, 4, 100, 4} {
		at += size * int(flags>>bit&1)
	}
	if encoder := string(tag[at : at+4]); encoder == "LAME" || encoder == "Lavf" || encoder == "Lavc" {
		gaps := int64(be.Uint32(tag[at+20:]))
		summary.delay, summary.padding = gaps>>12&0xfff+decoderDelay, max(gaps&0xfff-decoderDelay, 0)
	}
	return summary, true
}
