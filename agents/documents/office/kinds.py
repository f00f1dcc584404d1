"""The kinds of Office file, by their extensions."""

READ = (
    *("docx", "docm", "dotx", "dotm"),
    *("xlsx", "xlsm", "xltx", "xltm", "xls", "xlt"),
    *("pptx", "pptm", "potx", "potm", "ppsx", "ppsm"),
)
# The libraries change numbers in these kinds, so each is refused with the kind to save it as.
SAVE_AS = {
    **dict.fromkeys(["doc", "odt", "ott", "rtf"], "docx"),
    **dict.fromkeys(["xlsb", "ods", "ots"], "xlsx"),
    **dict.fromkeys(["ppt", "pps", "odp", "otp"], "pptx"),
}
