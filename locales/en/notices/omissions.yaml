location: The location was left out. Use {option} to keep it.
keep_location: keep_location
credentials: The Content Credentials were left out, because they do not cover an edited image.
left_out: "Left out of the result: {names}."
previews: previews of the original
video: the motion photo's video
depth: the depth map
other_images: the file's other images
maker_note: the maker note
serial_numbers: serial numbers
layers: Photoshop layers
paths: Photoshop paths
selections: saved selections
regions: named regions
malformed: malformed metadata
unlisted: other metadata that is not known to be safe
