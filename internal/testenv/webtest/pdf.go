package webtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
)

// PDF returns a file with no title and a page for each text, which must be plain ASCII words. Each page
// also has a picture of so many bytes, as large documents do.
func PDF(pictureBytes int, pages ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	add := func(object string) int {
		objects = append(objects, object)
		return len(objects)
	}
	stream := func(dictionary string, data []byte) int {
		return add(fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", dictionary, len(data), data))
	}
	var kids strings.Builder
	noise := rand.NewChaCha8([32]byte{})
	for _, text := range pages {
		picture := make([]byte, max(pictureBytes/1000, 1)*1000)
		_, _ = noise.Read(picture) // never fails
		image := stream(fmt.Sprintf("/Subtype/Image/Width 1000/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8", len(picture)/1000), picture)
		lines := strings.ReplaceAll(text, "\n", ")' (")
		content := stream("", []byte("q 200 0 0 100 72 20 cm /I Do Q BT /F 10 Tf 12 TL 72 760 Td ("+lines+")' ET"))
		fmt.Fprintf(&kids, "%d 0 R ", add(fmt.Sprintf(
			"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R/Resources<</Font<</F 3 0 R>>/XObject<</I %d 0 R>>>>>>", content, image)))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", &kids, len(pages))

	file, table := bytes.NewBufferString("%PDF-1.7\n"), "0000000000 65535 f \n"
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(file, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, table, file.Len())
	return file.Bytes()
}
