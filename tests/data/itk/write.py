"""Writes a displacement field with SimpleITK."""
import SimpleITK as sitk

# ITK's x and y point left and back, against NIfTI's. There, this moves a point by (5, -7.5, 10) mm.
shift = sitk.TranslationTransform(3, (-5, 7.5, 10))
field = sitk.TransformToDisplacementField(shift, sitk.sitkVectorFloat32, (3, 3, 3),
                                          (-60, -60, -60), (60, 60, 60))
sitk.WriteImage(field, "field.nii")
