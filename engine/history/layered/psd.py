"""Photoshop's format, through psd-tools' records. Its own layers hold each image as floats, and composite slowly."""

import zlib
from types import ModuleType
from typing import Any, BinaryIO

import numpy as np

from ...common.errors import Step1XError, imported
from ...common.notices import Notice
from ...imaging.arrays import Array, converted, planes_of, thread_pool, white_of
from ...imaging.photos.colour import srgb_profile
from ...imaging.photos.metadata.embedding import exif_block
from ...imaging.photos.metadata.iptc import iptc_bytes
from ...imaging.photos.metadata.xmp import xmp_bytes
from ...imaging.photos.photo import Photo
from ...imaging.sizing import Box, Size
from ..history import History
from .sheets import ORIGINAL, sheets_of

_LONGEST_SIDE, _MOST_BYTES = 30_000, 2**31
_ALPHA, _MASK = -1, -2


def check_psd(size: Size) -> ModuleType:
    if max(size) > _LONGEST_SIDE:
        raise Step1XError(Notice("retouch.too_large_for_psd"))
    return imported("psd_tools", Notice("photos.writing", file="PSD"))


def write_psd(file: BinaryIO, history: History, flat: Photo) -> None:
    """`flat` is the history's result, with the metadata that is to be shared."""
    check_psd(flat.size)
    from psd_tools import constants, psd
    from psd_tools.psd import header, image_data, tagged_blocks
    from psd_tools.psd import layer_and_mask as layers

    original, dtype = history.photo, flat.pixels.dtype
    made = [_layer(ORIGINAL, (0, 0, *flat.size), original.pixels, {})]
    room = _MOST_BYTES - flat.pixels.nbytes
    for sheet in sheets_of(history):
        left, top, right, bottom = sheet.box
        traits = {
            "opacity": round(255 * sheet.opacity),
            "flags": layers.LayerFlags(visible=sheet.is_visible),
            "mask_data": layers.MaskData(top=top, left=left, bottom=bottom, right=right),
            "clipping": constants.Clipping(original.is_transparent),  # so that the original's transparency stays
        }
        made.append(_layer(sheet.name, sheet.box, sheet.colours, traits, converted(sheet.mask, dtype)))
        if sum(len(channel.data) for _, channels in made for channel in channels) > room:
            raise Step1XError(Notice("retouch.too_large_for_psd"))
    records, channels = zip(*made, strict=True)
    # A negative count says that the merged image's fourth channel is its transparency.
    count = len(made) * (-1 if flat.pixels.shape[-1] == 4 else 1)
    contents = count, layers.LayerRecords(list(records)), layers.ChannelImageData(list(channels))
    blocks = tagged_blocks.TaggedBlocks()
    if flat.is_deep:
        deep: Any = layers.LayerInfoBlock(*contents)
        blocks[constants.Tag.LAYER_16] = tagged_blocks.TaggedBlock(key=constants.Tag.LAYER_16, data=deep)
    shallow = layers.LayerInfo() if flat.is_deep else layers.LayerInfo(*contents)
    height, width, count = flat.pixels.shape
    psd.PSD(
        header.FileHeader(channels=count, height=height, width=width, depth=8 * dtype.itemsize, color_mode=3),
        image_resources=_resources(flat),
        layer_and_mask_information=layers.LayerAndMaskInformation(shallow, layers.GlobalLayerMaskInfo(), blocks),
        image_data=image_data.ImageData(data=_on_white(flat.pixels).astype(dtype.newbyteorder(">"), "C").tobytes()),
    ).write(file)


def _on_white(pixels: Array) -> Array:
    """Returns the planes of the merged image, whose colours Photoshop keeps laid over white."""
    planes, white = planes_of(pixels), white_of(pixels.dtype)
    if len(planes) == 3:
        return planes
    alpha = planes[3] / np.float32(white)
    return np.stack(
        [*((each * alpha + white * (1 - alpha)).round().astype(pixels.dtype) for each in planes[:3]), planes[3]]
    )


def _layer(name: str, box: Box, pixels: Array, traits: dict[str, Any], mask: Array | None = None) -> tuple[Any, Any]:
    from psd_tools import constants
    from psd_tools.psd import layer_and_mask as layers

    opaque = np.broadcast_to(np.array(white_of(pixels.dtype), pixels.dtype), pixels.shape[:2])
    planes = {_ALPHA: pixels[..., 3] if pixels.shape[-1] == 4 else opaque} | dict(enumerate(planes_of(pixels)[:3]))
    planes |= {} if mask is None else {_MASK: mask}
    with thread_pool() as pool:
        packed = list(pool.map(_packed, planes.values()))
    info = [
        layers.ChannelInfo(constants.ChannelID(key), len(data) + 2) for key, data in zip(planes, packed, strict=True)
    ]
    record = layers.LayerRecord(top=box[1], left=box[0], bottom=box[3], right=box[2], channel_info=info, **traits)
    record.name = name.encode("ascii", "replace").decode()
    record.tagged_blocks.set_data(constants.Tag.UNICODE_LAYER_NAME, name)
    kind = constants.Compression.ZIP_WITH_PREDICTION if pixels.itemsize == 1 else constants.Compression.ZIP
    channels: list[Any] = [layers.ChannelData(kind, data) for data in packed]
    return record, layers.ChannelDataList(channels)


def _packed(plane: Array) -> bytes:
    steps, packer = plane.copy(), zlib.compressobj(strategy=zlib.Z_RLE)
    if plane.itemsize == 1:  # Krita 5.1 misreads 16 bits with prediction
        steps[:, 1:] -= plane[:, :-1]
    return packer.compress(steps.astype(plane.dtype.newbyteorder(">")).tobytes()) + packer.flush()


def _resources(photo: Photo) -> Any:
    from psd_tools.constants import Resource
    from psd_tools.psd.image_resources import ImageResource, ImageResources, ResoulutionInfo

    metadata = photo.metadata
    across, down = (round(each * 2**16) for each in metadata.dpi or (72, 72))
    blocks: dict[Resource, Any] = {
        Resource.RESOLUTION_INFO: ResoulutionInfo(across, 1, 1, down, 1, 1),
        Resource.IPTC_NAA: iptc_bytes(metadata.iptc),
        Resource.ICC_PROFILE: metadata.profile or srgb_profile(),
        Resource.EXIF_DATA_1: exif_block(metadata, photo.size, {}).removeprefix(b"Exif\0\0"),
        Resource.XMP_METADATA: xmp_bytes(metadata.xmp),
    }
    resources = ImageResources.new()
    for key, data in blocks.items():
        if data:
            resources[key] = ImageResource(key=key, data=data)
    return resources
