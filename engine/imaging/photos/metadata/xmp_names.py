"""The XMP properties that a result keeps. They describe the photo, its rights and its exposure, and hold no image."""

_ADOBE, _IPTC, _GOOGLE = "http://ns.adobe.com/", "http://iptc.org/std/", "http://ns.google.com/photos/1.0/"
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": f"{_ADOBE}xap/1.0/",
    "xmpRights": f"{_ADOBE}xap/1.0/rights/",
    "photoshop": f"{_ADOBE}photoshop/1.0/",
    "lr": f"{_ADOBE}lightroom/1.0/",
    "tiff": f"{_ADOBE}tiff/1.0/",
    "exif": f"{_ADOBE}exif/1.0/",
    "aux": f"{_ADOBE}exif/1.0/aux/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "Iptc4xmpCore": f"{_IPTC}Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": f"{_IPTC}Iptc4xmpExt/2008-02-29/",
    "plus": "http://ns.useplus.org/ldf/xmp/1.0/",
    "cc": "http://creativecommons.org/ns#",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": f"{_ADOBE}xmp/sType/Area#",
    "stDim": f"{_ADOBE}xap/1.0/sType/Dimensions#",
    "GPano": f"{_GOOGLE}panorama/",
    "hdrgm": f"{_ADOBE}hdr-gain-map/1.0/",
    "HDRGainMap": "http://ns.apple.com/HDRGainMap/1.0/",
    "Container": f"{_GOOGLE}container/",
    "Item": f"{_GOOGLE}container/item/",
}


def _names(**words: str) -> frozenset[str]:
    return frozenset(f"{prefix}:{name}" for prefix, names in words.items() for name in names.split())


SOURCE_TYPE = "Iptc4xmpExt:DigitalSourceType"
LISTED = _names(
    dc="title description subject creator contributor publisher rights date identifier language source type",
    xmp="CreateDate ModifyDate CreatorTool Rating Label Nickname Identifier",
    xmpRights="Marked Owner UsageTerms WebStatement Certificate",
    photoshop="AuthorsPosition CaptionWriter Category Credit DateCreated Headline Instructions Source "
    "SupplementalCategories TransmissionReference Urgency",
    lr="hierarchicalSubject",
    tiff="Make Model Artist Copyright ImageDescription",
    exif="DateTimeOriginal DateTimeDigitized ExposureTime FNumber ExposureProgram ISOSpeedRatings ExposureBiasValue "
    "FocalLength FocalLengthIn35mmFilm MeteringMode WhiteBalance UserComment",
    aux="Lens LensInfo",
    exifEX="LensMake LensModel PhotographicSensitivity",
    Iptc4xmpCore="CreatorContactInfo IntellectualGenre Scene SubjectCode AltTextAccessibility ExtDescrAccessibility",
    Iptc4xmpExt="DigitalSourceType Event PersonInImage PersonInImageWDetails OrganisationInImageName "
    "OrganisationInImageCode ProductInImage ArtworkOrObject AboutCvTerm Genre RegistryId AddlModelInfo ModelAge "
    "EmbdEncRightsExpr LinkedEncRightsExpr",
    plus="Licensor CopyrightOwner ImageCreator ImageSupplier ImageSupplierImageID DataMining OtherConstraints "
    "ModelReleaseID ModelReleaseStatus PropertyReleaseID PropertyReleaseStatus MinorModelAgeDisclosure Version",
    cc="license attributionName attributionURL morePermissions",
    digiKam="TagsList ColorLabel PickLabel",
    MicrosoftPhoto="Rating LastKeywordXMP",
)
PLACE = _names(
    exif="GPSLatitude GPSLongitude GPSAltitude GPSAltitudeRef GPSImgDirection GPSImgDirectionRef GPSTimeStamp",
    photoshop="City State Country",
    Iptc4xmpCore="Location CountryCode",
    Iptc4xmpExt="LocationCreated LocationShown",
)
REGIONS = "mwg-rs:Regions"
FRAMING = {REGIONS} | _names(
    GPano="ProjectionType UsePanoramaViewer FullPanoWidthPixels FullPanoHeightPixels CroppedAreaImageWidthPixels "
    "CroppedAreaImageHeightPixels CroppedAreaLeftPixels CroppedAreaTopPixels PoseHeadingDegrees PosePitchDegrees "
    "PoseRollDegrees InitialViewHeadingDegrees InitialViewPitchDegrees InitialViewRollDegrees"
)
"""These name places in the picture, so they are true only while it keeps its frame."""
