package xlsx

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

// walk returns the name of each tag, each after the text of any value that it ends.
func walk(part io.Reader) (seen []string, err error) {
	for t := newTags(part); ; {
		at, err := t.next()
		if err != nil {
			return seen, err
		}
		seen, t.text = append(seen, string(t.text), string(at.name)), nil
	}
}

// walkSlowly is walk by encoding/xml. It fails on what no workbook has, and the two take differently.
func walkSlowly(part string) (seen []string, err error) {
	text, inText := "", false
	for d := xml.NewDecoder(strings.NewReader(part)); ; {
		token, err := d.Token()
		switch tag := token.(type) {
		case nil:
			return seen, err
		case xml.Directive:
			return nil, errors.ErrUnsupported
		case xml.StartElement:
			if strings.Contains(tag.Name.Local, ":") || tag.Name.Local == "rPh" {
				return nil, errors.ErrUnsupported
			}
			seen, text, inText = append(seen, text, tag.Name.Local), "", tag.Name.Local == "v" || tag.Name.Local == "t"
		case xml.EndElement:
			seen, text, inText = append(seen, text, tag.Name.Local), "", false
		case xml.CharData:
			if inText {
				text += string(tag)
			}
		}
	}
}

// FuzzTags checks that XML is read as encoding/xml reads it, wherever a read ends.
func FuzzTags(f *testing.F) {
	f.Add("\ufeff<?xml version=\"1.0\"?>\r\n<x:si a='>' b=\"'\"><x:t>a&amp;&#10;&#xE9;\r\n</x:t ><v/></x:si>")
	f.Add("<c><!-- <v> --><v>1<![CDATA[]]<\r]]><?p ?>2</v></c>")
	f.Fuzz(func(t *testing.T, part string) {
		got, err := walk(iotest.OneByteReader(strings.NewReader(part)))
		if want, end := walkSlowly(part); errors.Is(end, io.EOF) && len(want) < 2*maxDepth {
			require.ErrorIs(t, err, io.EOF)
			require.Equal(t, want, got)
		}
	})
}
